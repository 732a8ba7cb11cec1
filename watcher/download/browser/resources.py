"""Downloading what a rendered page asks for, by the same path as every other request."""

import asyncio
from functools import cache

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher.domains import suffix_list
from watcher.download.context import context_of
from watcher.download.failures import failure_of
from watcher.download.pace import pace_of
from watcher.urls import host_of, site_of

MAX_KEPT_BYTES = 32 * 1024 * 1024
THIRD_PARTY_SHARE_OF_TIMEOUT = 1 / 3
# A page's request waits its turn among those for other pages.
TURNS_PER_CONNECTION = 4


@cache
def _domain(host: str) -> str:
    parts = suffix_list()(host)
    return f"{parts.domain}.{parts.suffix}" if parts.suffix else ""


def is_own(page_url: str, url: str) -> bool:
    """Whether the address is of the page's own site, as `api.example.com` is of `example.com`."""
    domain = _domain(host_of(page_url))
    return domain == _domain(host_of(url)) if domain else site_of(page_url) == site_of(url)


class Resources:
    """Caches the scripts and styles that a site's pages share, until a page is fetched again."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._settings = crawler.settings
        self._loop = asyncio.get_running_loop()
        self._pages: set[str] = set()
        self._kept: dict[tuple[str, frozenset[tuple[str, str]]], Response | str] = {}
        self._kept_bytes = 0

    def begin_page(self, page: Request) -> float:
        """Returns how long the delays may hold up each of its requests to its host."""
        if page.url in self._pages:
            self._kept, self._kept_bytes = {}, 0
        self._pages.add(page.url)
        gap = pace_of(self._crawler.spider).delay_for(site_of(page.url))
        concurrency = self._settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        return max(gap, self._slot_delay(page)) * TURNS_PER_CONNECTION * concurrency

    async def get(self, page_url: str, request: Request, *, shared: bool) -> Response | str:
        """The response, or why there is none. The browser calls this from its own thread."""
        work = self._get(page_url, request, shared=shared)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _slot_delay(self, request: Request) -> float:
        """DOWNLOAD_DELAY, or AutoThrottle's delay."""
        downloader = self._crawler.engine.downloader
        slot = downloader.slots.get(downloader.get_slot_key(request))
        return slot.delay if slot else self._settings.getfloat("DOWNLOAD_DELAY")

    async def _get(self, page_url: str, request: Request, *, shared: bool) -> Response | str:
        own = is_own(page_url, request.url)
        key = (request.url, frozenset(context_of(request).headers.items()))
        if shared and key in self._kept:
            return self._kept[key]
        request.meta["dont_obey_robotstxt"] = True
        if not self._slot_delay(request):
            # In a slot of its own, one page's long poll cannot hold up the other pages.
            request.meta["download_slot"] = f"{site_of(request.url)} for {page_url}"
        if not own:
            timeout = self._settings.getfloat("DOWNLOAD_TIMEOUT")
            request.meta["download_timeout"] = timeout * THIRD_PARTY_SHARE_OF_TIMEOUT
            request.meta["max_retry_times"] = 0
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            reason = failure_of(error).reason
            if shared and not own:
                self._kept[key] = reason
            return reason
        if shared and _may_keep(response) and self._kept_bytes < MAX_KEPT_BYTES:
            self._kept[key] = response
            self._kept_bytes += len(response.body)
        return response


def _may_keep(response: Response) -> bool:
    control = (response.headers.get("Cache-Control") or b"").lower()
    return response.status == 200 and b"no-store" not in control
