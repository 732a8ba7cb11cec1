"""The spider behind every way of running a watch."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from math import inf
from time import monotonic
from typing import Any, Self, TypeVar

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from watcher.download.context import META_KEY, Refused
from watcher.download.guard import AddressGuard
from watcher.download.pace import Pace
from watcher.items import PageItem
from watcher.records import Fetch
from watcher.run.confirmation import confirmation_fetches
from watcher.run.crawl import SiteCrawl
from watcher.run.run import Run
from watcher.spiders import replies
from watcher.spiders.arguments import begin_run
from watcher.spiders.contexts import page_context
from watcher.spiders.sitemaps import read_sitemaps

T = TypeVar("T")

REQUESTS_PER_CONNECTION = 4
TICK_SECONDS = 0.1
MIN_GRACE_SECONDS = 2
# No server can cause these, so one that reaches an errback is a fault in our own code.
_OUR_FAULTS = (AssertionError, AttributeError, KeyError, NameError, TypeError)


class WatchSpider(Spider):
    """scrapy crawl watch -a id=ID | -a url=URL | -a config=FILE_OR_JSON [-a SETTING=VALUE ...]"""

    name = "watch"

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.pace = Pace(run.settings.delay, run.settings.max_seconds)
        self.guard = AddressGuard(run.state.watch.trust)
        self.completed = False
        self._worker = ThreadPoolExecutor(1)
        self._timer: asyncio.Future[None] | None = None
        self._in_flight = 0
        self._progress = asyncio.Event()
        self._deadline = monotonic() + (run.settings.max_seconds or inf)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, begin_run(kwargs))
        settings = spider.run.settings
        crawler.settings.setdict(
            {
                "CONCURRENT_REQUESTS_PER_DOMAIN": settings.concurrency,
                "DOWNLOAD_TIMEOUT": settings.timeout,
                "DOWNLOAD_VERIFY_CERTIFICATES": settings.verify_tls,
                "RETRY_TIMES": settings.retries,
                "ROBOTSTXT_OBEY": settings.obey_robots,
                "WATCHER_CA_BUNDLE": settings.ca_bundle,
                "WATCHER_START_URL": settings.url,
            },
            priority="spider",
        )
        # The store is a run's only state, whatever scrapyd's jobs_dir says.
        crawler.settings.set("JOBDIR", None, priority="cmdline")
        crawler.signals.connect(spider._item_done, signals.item_scraped)
        crawler.signals.connect(spider._item_done, signals.item_dropped)
        crawler.signals.connect(spider._crashed, signals.item_error)
        crawler.signals.connect(spider._crashed, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        self._timer = asyncio.ensure_future(self._watch_the_clock())
        state = self.run.state
        async for request in self._fetch_all(state.targets.fetches(slow=False)):
            yield request
        if state.site:
            async for request in self._crawl_site(state.site):
                yield request
        async for request in self._fetch_all(state.targets.fetches(slow=True)):
            yield request
        async for request in self._check_again():
            yield request
        if state.site and not state.cut_short and not state.resets:
            async for request in self._confirm(state.site):
                yield request
        self.completed = True

    async def _confirm(self, site: SiteCrawl) -> AsyncIterator[Request]:
        rounds = confirmation_fetches(site, self.run.state.reader, self.run.state.number)
        fetches = await self.in_thread(partial(next, rounds, None))
        self._allow_grace()
        while fetches and not self.pace.halted:
            async for request in self._fetch_all(fetches):
                yield request
            fetches = await self.in_thread(partial(next, rounds, None))

    async def _crawl_site(self, site: SiteCrawl) -> AsyncIterator[Request]:
        wave, is_first = site.first_wave(), True
        while wave:
            async for request in self._fetch_all(wave):
                yield request
            site.settle()
            if is_first and not self.pace.halted:
                await read_sitemaps(self.crawler, self.run, site)
            wave, is_first = [] if self.pace.halted else site.next_wave(), False

    async def _check_again(self) -> AsyncIterator[Request]:
        for _ in range(self.run.settings.checks_per_run - 1):
            if self.pace.halted or not (fetches := await self.in_thread(self.run.further_checks)):
                return
            with suppress(Refused):
                await self.pace.sleep(self.run.settings.check_interval_seconds)
            async for request in self._fetch_all(fetches):
                yield request

    async def _fetch_all(self, fetches: Iterable[Fetch]) -> AsyncIterator[Request]:
        """Keeps a few requests under way, and ends when the last has left the pipelines."""
        for fetch in fetches:
            await self._until_in_flight(REQUESTS_PER_CONNECTION * self.run.settings.concurrency - 1)
            if self.pace.halted:
                break
            self._in_flight += 1
            yield self._request(fetch)
        await self._until_in_flight(0)

    async def _until_in_flight(self, most: int) -> None:
        while self._in_flight > most and not self.run.state.cut_short:
            self._progress.clear()
            await self._progress.wait()

    def _request(self, fetch: Fetch) -> Request:
        headers = replies.validators(fetch)
        if fetch.repeat:
            headers["Cache-Control"] = b"no-cache"
        return Request(
            fetch.url,
            method=fetch.method,
            headers=headers,
            body=self.run.state.secrets.fill_body(fetch.body or ""),
            callback=self.parse_reply,
            errback=self.parse_failure,
            cb_kwargs={"fetch": fetch},
            meta={META_KEY: page_context(self.run, fetch)},
        )

    def parse_reply(self, response: Response, fetch: Fetch) -> Iterator[PageItem]:
        state = self.run.state
        if (body := state.secrets.redact(response.body)) != response.body:
            response = response.replace(body=body)
        if state.secrets.sent_values:
            for name, values in list(response.headers.items()):
                response.headers[name] = list(map(state.secrets.redact, values))
        yield replies.item_from_response(fetch, response, state.number)

    def parse_failure(self, failure: Any) -> Iterator[PageItem]:
        if isinstance(failure.value, _OUR_FAULTS):
            self.logger.error("Could not fetch a page\n%s", failure.getTraceback())
            self.run.blame(failure.value)
        yield replies.item_from_failure(failure.request.cb_kwargs["fetch"], failure.value)

    def _item_done(self) -> None:
        self._in_flight -= 1
        self._progress.set()

    def _crashed(self, failure: Failure) -> None:
        """Scrapy only logs an exception. Here it cuts the run short."""
        self.run.fail(failure.value or RuntimeError(failure))
        self.pace.halt()
        self._progress.set()

    async def _watch_the_clock(self) -> None:
        # Scrapy has no signal for the start of a shutdown, and would wait for every download.
        halfway = self._deadline - (self.run.settings.max_seconds or 0) / 2
        while self.crawler.engine.running:
            if monotonic() >= halfway:
                # Once, so that a site on which every page is slow still has some read.
                halfway = inf
                if self._in_flight > self.pace.downloading or self.run.has_waiting_pages():
                    self.pace.drop_stalled()
            if monotonic() >= self._deadline and not self.pace.halted:
                self.run.time_is_up()
                self.pace.halt()
            await asyncio.sleep(TICK_SECONDS)
        self.pace.halt()

    def _allow_grace(self) -> None:
        """Second looks get a little time beyond `max_seconds`."""
        if max_seconds := self.run.settings.max_seconds:
            grace = max(MIN_GRACE_SECONDS, max_seconds / 10)
            self._deadline = max(self._deadline, monotonic() + grace)
            self.pace.resume()

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Keeps long work off the reactor. Call it only when no request is in flight,
        as the pipelines use the same connection to the store.
        """
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)

    def release(self) -> None:
        self._worker.shutdown(wait=False)
        if self._timer:
            self._timer.cancel()
