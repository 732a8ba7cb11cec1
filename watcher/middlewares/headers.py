"""What is added to a request before it is sent: headers, cookies and a proxy."""

from typing import TYPE_CHECKING, Self
from urllib.request import getproxies

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from watcher.download.context import Refused, context_of, merged_cookies
from watcher.records import Cause, Outcome
from watcher.urls import site_of

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware


class WatchHeadersMiddleware:
    """Adds the watch's headers and proxy. Headers stay with their host and with https."""

    def __init__(self, start_url: str | None) -> None:
        self._start_url = start_url

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.get("WATCHER_START_URL"))

    def process_request(self, request: Request) -> None:
        context = context_of(request)
        if context.proxy:
            request.meta["proxy"] = context.proxy
        if not context.headers or not self._may_send(context.url, request.url):
            return
        for name, value in context.headers.items():
            from_jar = request.headers.get(name) if name.lower() == "cookie" else None
            request.headers[name] = merged_cookies(value.encode(), from_jar) if from_jar else value

    def _may_send(self, asked_for: str, url: str) -> bool:
        # An https site's stray http link to itself must not put a password on the wire.
        if self._start_url and _is_downgrade(self._start_url, url):
            return False
        return site_of(asked_for) == site_of(url) and not _is_downgrade(asked_for, url)


def _is_downgrade(first: str, then: str) -> bool:
    downgraded = first.startswith("https:") and then.startswith("http:")
    return downgraded and site_of(first) == site_of(then)


class LazyCookiesMiddleware:
    """Scrapy's cookie jar, from the first cookie on. Importing it costs a tenth of a quiet run."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._cookies: CookiesMiddleware | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def clear(self) -> None:
        self._cookies = None

    def copy_to(self, jar: object) -> None:
        """Starts a request's own `cookiejar` with the run's cookies."""
        if self._cookies:
            for cookie in list(self._cookies.jars[None]):
                self._cookies.jars[jar].set_cookie(cookie)

    def process_request(self, request: Request) -> None:
        if self._cookies and context_of(request).gets_cookies(request.url):
            self._cookies.process_request(request)
        else:
            request.headers.pop("Cookie", None)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            if self._cookies is None:
                from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

                self._cookies = CookiesMiddleware.from_crawler(self._crawler)
            self._cookies.process_response(request, response)
        return response


class ProxyMiddleware(HttpProxyMiddleware):
    """Scrapy's proxy middleware, with a clear reason for a proxy that it cannot use."""

    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        # Scrapy takes HTTPS_PROXY=host:3128 for an https:// proxy. curl and requests do not.
        if "https" in self.proxies and "://" not in getproxies()["https"]:
            credentials, url = self.proxies["https"]
            self.proxies["https"] = credentials, url.replace("https://", "http://", 1)

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        super().process_request(request)
        kind = (request.meta.get("proxy") or "http:").partition(":")[0]
        if kind not in ("http", "https"):
            scheme = request.url.partition(":")[0]
            source = "proxy" if context_of(request).proxy else f"{scheme.upper()}_PROXY"
            raise Refused(
                Outcome.FAILED,
                f"{scheme} pages cannot be read through the {kind}:// proxy in {source}; "
                "give an http:// or https:// proxy",
                cause=Cause.CONNECTION,
            )
