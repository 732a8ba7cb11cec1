"""Redirects, by status or by meta refresh, followed only where the run allows."""

from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import (
    BaseRedirectMiddleware,
    MetaRefreshMiddleware,
    RedirectMiddleware,
)
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from watcher.download.context import REDIRECTED_TO_KEY, BadRedirect, Refused, context_of
from watcher.records import Outcome
from watcher.urls import page_key, resolve, site_of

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


class ScopedMetaRefreshMiddleware(_WithoutReferer, MetaRefreshMiddleware):
    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if not context_of(request).is_page or b"refresh" not in response.body[:4096].lower():
            return response
        try:
            result = super().process_response(request, response)
        except (ValueError, IgnoreRequest):
            return response
        url = resolve("", context_of(request).redact_url(result.url))
        if response.status != 200 or url is None or page_key(url) == page_key(request.url):
            return response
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
    if not context.may_follow(url):
        raise Refused(Outcome.REDIRECTED, url=url)
    if result.body and site_of(url) != site_of(context.url):
        raise BadRedirect("redirects the request's body to another host")
    for name in (*_VALIDATORS, *context.headers):
        result.headers.pop(name, None)
    result.meta.pop("download_slot", None)
    return result.replace(url=url)
