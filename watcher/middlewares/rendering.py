from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from watcher import extras
from watcher.content.selectors.images import is_png
from watcher.download.browser import OR_DO_WITHOUT, BrowserError, Navigated, NoBrowserError
from watcher.download.context import RENDERED_FLAG, Refused, context_of
from watcher.download.pace import pace_of
from watcher.middlewares.redirects import ScopedRedirectMiddleware
from watcher.records import Cause, Outcome, Source

if TYPE_CHECKING:
    from watcher.download.browser.chromium import Chromium

_OF_THE_SERVED_BODY = ("ETag", "Last-Modified", "Content-Length", "Content-Encoding")


class RenderingMiddleware:
    """Replaces a served page that needs it with what its scripts make of it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._browser: Chromium | None = None
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        must_render = context_of(request).must_render
        is_whole = response.status == 200 and "download_stopped" not in response.flags
        if must_render is None or not is_whole or context_of(request).is_logged_out(response):
            return response
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        if not must_render(Source(response.body, response.url, content_type)):
            if context_of(request).steps:
                raise Refused(Outcome.FAILED, "is no HTML page, so it cannot have steps")
            return response
        try:
            rendering = self.started_browser().render(request, response)
            body = await pace_of(self._crawler.spider).download(rendering, may_be_dropped=False)
        except Navigated as navigated:
            return self._redirect(request, navigated.url)
        except Refused:
            if again := context_of(request).retry(request):
                return again
            raise
        except BrowserError as error:
            reason = str(error)
            cause = Cause.NO_BROWSER if isinstance(error, NoBrowserError) else Cause.UNREADABLE
            if context_of(request).shot:
                reason = reason.removesuffix(OR_DO_WITHOUT)
                raise Refused(Outcome.FAILED, reason, cause=cause) from None
            if context_of(request).steps:
                reason = "steps need the browser: " + reason.removesuffix(OR_DO_WITHOUT)
            self._warn(f"Pages built by JavaScript could not be read: {reason}.")
            raise Refused(Outcome.FAILED, reason, cause=cause) from None
        self._crawler.stats.inc_value("watcher/rendered")
        headers = response.headers.copy()
        for name in _OF_THE_SERVED_BODY:
            headers.pop(name, None)
        flags = [*response.flags, RENDERED_FLAG]
        if is_png(body):
            headers["Content-Type"] = "image/png"
            return Response(response.url, headers=headers, body=body, flags=flags)
        headers["Content-Type"] = "text/html; charset=utf-8"
        return HtmlResponse(response.url, headers=headers, body=body, flags=flags, encoding="utf-8")

    def started_browser(self) -> Chromium:
        if self._browser is None:
            if not extras.is_installed("browser"):
                raise NoBrowserError(
                    f"rendering is not installed; {extras.how_to_install('browser')}"
                    + OR_DO_WITHOUT
                )
            from watcher.download.browser.chromium import Chromium

            self._browser = Chromium(self._crawler)
        return self._browser

    def _redirect(self, request: Request, url: str) -> Request | Response:
        redirects = self._crawler.get_downloader_middleware(ScopedRedirectMiddleware)
        assert redirects
        moved = Response(request.url, status=302, headers={"Location": url})
        return redirects.process_response(request, moved)

    def _warn(self, warning: str) -> None:
        spider: Any = self._crawler.spider
        if warning not in spider.run.warnings:
            spider.run.warnings.append(warning)

    async def _close(self) -> None:
        if self._browser:
            await self._browser.close()
