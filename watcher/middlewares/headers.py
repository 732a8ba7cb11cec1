from __future__ import annotations

from scrapy import Request

from watcher.middlewares.context import context_of
from watcher.urls import site_of


class WatchHeadersMiddleware:
    """Adds the watch's headers and proxy. Headers stay with their host and with https."""

    def process_request(self, request: Request) -> None:
        context = context_of(request)
        if context.proxy:
            request.meta["proxy"] = context.proxy
        if not context.headers or not is_same_host(context.url, request.url):
            return
        for name, value in context.headers.items():
            from_jar = request.headers.get(name) if name.lower() == "cookie" else None
            request.headers[name] = value.encode() + b"; " + from_jar if from_jar else value


def is_same_host(first: str, then: str) -> bool:
    downgraded = first.startswith("https:") and then.startswith("http:")
    return site_of(first) == site_of(then) and not downgraded
