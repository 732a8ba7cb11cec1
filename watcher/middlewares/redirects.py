"""Redirects, by status or by refresh, followed only where the run allows."""

from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import (
    BaseRedirectMiddleware,
    RedirectMiddleware,
)
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from watcher.content.html.refresh import BY_REFRESH, refresh_of
from watcher.download.context import REDIRECTED_TO_KEY, BadRedirect, Refused, context_of
from watcher.records import Outcome, Source
from watcher.run.refreshes import follows_refresh
from watcher.urls import key_without_route, page_key, resolve, route_of, site_of

# Validators vouch for one address only.
_VALIDATORS = ("If-None-Match", "If-Modified-Since")


class _WithoutReferer(BaseRedirectMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Scrapy's own would warn that there is no RefererMiddleware. No Referer is sent."""
        middleware = cls(crawler.settings)
        middleware.crawler = crawler
        return middleware


class ScopedRedirectMiddleware(_WithoutReferer, RedirectMiddleware):
    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if not 300 < response.status < 400:
            return response
        try:
            return _checked(super().process_response(request, response))
        except ValueError:
            raise BadRedirect("redirects to something that is no address") from None
        except Refused:
            raise
        except IgnoreRequest:
            raise BadRedirect("redirects too many times") from None


class ScopedMetaRefreshMiddleware(_WithoutReferer, RedirectMiddleware):
    """Scrapy's own does not know the Refresh header. Here a refresh is followed as a 303 is."""

    enabled_setting = "METAREFRESH_ENABLED"

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        fetch = request.cb_kwargs.get("fetch")
        if response.status != 200 or not (fetch or context_of(request).is_page):
            return response
        header, content_type = (
            (response.headers.get(name) or b"").decode("latin-1")
            for name in ("Refresh", "Content-Type")
        )
        source, settings = Source(response.body, response.url, content_type), self.crawler.settings
        refresh = refresh_of(source, header, settings.getlist("METAREFRESH_IGNORE_TAGS"))
        if refresh is None:
            return response
        url = resolve("", context_of(request).redact_url(refresh.url))
        if url is None or page_key(url) == key_without_route(request.url):
            return response
        run = cast(Any, self.crawler.spider).run
        is_quick = refresh.delay < settings.getint("METAREFRESH_MAXDELAY")
        if not follows_refresh(run, fetch, refresh, is_quick):
            return response
        see_other = Response(response.url, status=303, headers={"Location": refresh.url})
        try:
            result = super().process_response(request, see_other)
        except (ValueError, IgnoreRequest):
            return response
        if isinstance(result, Response):
            return response
        result.meta["redirect_reasons"][-1] = BY_REFRESH
        return _checked(result)


def _checked(result: Request | Response) -> Request | Response:
    if isinstance(result, Response):
        return result
    context = context_of(result)
    url = resolve("", result.url)
    if url is None:
        raise ValueError(result.url)
    result.meta[REDIRECTED_TO_KEY] = url
    url = context.redact_url(url)
    if context.is_page:
        url += route_of(context.url)
    if not context.may_follow(url):
        raise Refused(Outcome.REDIRECTED, url=url)
    may_get_body = context.may_get_body or (lambda to: site_of(to) == site_of(context.url))
    if result.body and not may_get_body(url):
        raise BadRedirect("redirects the request's body to another host")
    for name in (*_VALIDATORS, *context.headers):
        result.headers.pop(name, None)
    result.meta.pop("download_slot", None)
    return result.replace(url=url)
