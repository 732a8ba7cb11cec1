"""Keeps every request, a redirect's and the browser's too, from ending the watch's session."""

from typing import Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from watcher.config.credentials import address_of, watched_requests
from watcher.discovery.logout import is_logout_address, logout_links
from watcher.download.context import Refused, context_of
from watcher.records import Outcome
from watcher.run.run import Run
from watcher.urls import is_home_page, page_key

MAX_REMEMBERED = 200


class LogoutMiddleware:
    def __init__(self, run: Run) -> None:
        # Remembered, since the page with the link's text may answer 304 in the next run.
        self._by_text = run.watch.memory.logout_links
        urls = (request.url for request in watched_requests(run.settings) if request.url)
        self._named = {page_key(address_of(url)) for url in urls}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(Any, crawler.spider).run)

    def process_request(self, request: Request) -> Response | None:
        key = page_key(request.url)
        if key in self._named or not (key in self._by_text or is_logout_address(request.url)):
            return None
        if request.meta.get("dont_obey_robotstxt"):
            # The browser asked. An error would fail the page.
            return Response(request.url, status=204)
        raise Refused(Outcome.REDIRECTED, url=request.url)

    def process_response(self, request: Request, response: Response) -> Response:
        if not isinstance(response, HtmlResponse):
            return response
        for url in filter(None, logout_links(response.text, response.url)):
            key = page_key(context_of(request).redact_url(url))
            # A script may do the work, while the link names the page to go to afterwards.
            is_page = key in (*self._named, page_key(response.url))
            is_page |= is_home_page(url) and "?" not in url
            if not (is_page or is_logout_address(url) or key in self._by_text):
                self._by_text.append(key)
        del self._by_text[:-MAX_REMEMBERED]
        return response
