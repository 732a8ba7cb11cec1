from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from watcher.download.context import context_of, merged_cookies
from watcher.urls import site_of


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
