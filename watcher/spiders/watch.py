"""The spider behind every way of running a watch."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from itertools import chain
from math import inf
from time import monotonic
from typing import Any, Self, TypeVar

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response

from watcher.download.context import MAY_SHARE_KEY, META_KEY, Refused, StepFailed
from watcher.download.guard import AddressGuard
from watcher.download.pace import Pace
from watcher.download.sharing import Shared
from watcher.errors import WatcherError
from watcher.items import PageItem
from watcher.records import Cause, Failure, Fetch, FetchResult, Outcome, StoppedBy
from watcher.run.confirmation import confirmation_fetches, pending_pages
from watcher.run.containers import BrowserTries
from watcher.run.crawl import SiteCrawl
from watcher.run.finish import add_warnings, announce
from watcher.run.run import Run
from watcher.run.spellings import SpellingChecks
from watcher.scrapy_settings import apply_watch_settings, check_settings
from watcher.spiders.arguments import begin_run
from watcher.spiders.requests import page_context, reply_of, result_of
from watcher.spiders.sitemaps import read_sitemaps
from watcher.spiders.threads import Worker

T = TypeVar("T")

REQUESTS_PER_CONNECTION = 4
TICK_SECONDS = 0.1
MIN_GRACE_SECONDS = 2
SCREENSHOT_GRACE_SECONDS = 20
# No server can cause these, so one that reaches an errback is a fault in our own code.
_OUR_FAULTS = (AssertionError, AttributeError, KeyError, NameError, TypeError)
_DROPPED = Failure(Cause.UNREADABLE, "dropped by a pipeline")


class NotAPage(DropItem):
    """The run has the item's result, but there is nothing in it to export."""


class WatchSpider(Spider):
    """scrapy crawl watch -a id=ID | -a url=URL | -a config=FILE_OR_JSON [-a SETTING=VALUE ...]"""

    name = "watch"

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.pace = Pace(run.settings.delay, run.settings.max_seconds)
        self.guard = AddressGuard(run.watch.trust)
        self.shared: Shared | None = None
        self.completed = False
        self._is_first_check = True
        self._worker = Worker()
        self._timer: asyncio.Future[None] | None = None
        self._wave: list[Fetch] = []
        self._in_flight = 0
        self._progress = asyncio.Event()
        self._deadline = monotonic() + (run.settings.max_seconds or inf)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not kwargs.get("_has_usual_settings"):
            check_settings(crawler.settings, kwargs.get("_job"))
        spider = super().from_crawler(crawler, begin_run(kwargs))
        spider.shared = kwargs.get("_shared")
        apply_watch_settings(crawler.settings, spider.run.settings)
        crawler.signals.connect(spider._item_scraped, signals.item_scraped)
        crawler.signals.connect(spider._item_dropped, signals.item_dropped)
        crawler.signals.connect(spider._item_error, signals.item_error)
        crawler.signals.connect(spider._crashed, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        """Keeps a few requests under way. A wave ends when its last item has left the pipelines."""
        self._timer = asyncio.ensure_future(self._watch_the_clock())
        most = REQUESTS_PER_CONNECTION * self.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        async for wave in self._waves():
            self._wave = wave
            for fetch in wave:
                await self._until_in_flight(most - 1)
                if self.pace.halted:
                    break
                self._in_flight += 1
                yield self._request(fetch)
            await self._until_in_flight(0)
            self.settle()
        self.completed = True
        settings = self.run.settings
        if (settings.screenshots or settings.keep_assets) and not self.run.is_trial:
            await self._keep_looks()

    async def _keep_looks(self) -> None:
        """Only the commit says which captures are versions, and no alert waits for these."""
        from watcher.spiders.assets import AssetKeeper
        from watcher.spiders.screenshots import Screenshots

        run, site = self.run, self.run.site
        keeper = AssetKeeper(self.crawler, run, site.scope if site else None, self.in_thread)
        await self.in_thread(announce, run)
        if run.settings.screenshots and self.crawler.engine.running and not run.cut_short:
            self._allow_grace(SCREENSHOT_GRACE_SECONDS)
            if warnings := await Screenshots(self.crawler, run, site).take_all(self.in_thread):
                await self.in_thread(add_warnings, run, warnings)
        if run.settings.keep_assets and self.crawler.engine.running and not run.cut_short:
            self._allow_grace()
            if warnings := await keeper.keep_all():
                await self.in_thread(add_warnings, run, warnings)

    def settle(self) -> None:
        wave, self._wave = self._wave, []
        self.run.settle(wave)

    async def _waves(self) -> AsyncIterator[list[Fetch]]:
        run, site, tries = self.run, self.run.site, BrowserTries(self.run)
        yield run.targets.fetches(slow=False)
        if site:
            yield site.first_wave()
            if not (self.pace.halted or site.is_locked_out):
                await read_sitemaps(self.crawler, run, site)
            async for wave in self._site_waves(site, tries):
                yield wave
        yield run.targets.fetches(slow=True)
        async for wave in self._rounds(tries.target_rounds()):
            yield wave
        self._is_first_check = False
        for _ in range(run.settings.checks_per_run - 1):
            if self.pace.halted or not (wave := await self.in_thread(self._further_checks, site)):
                break
            with suppress(Refused):
                await self.pace.sleep(run.settings.check_interval_seconds)
            yield wave
        if site and not run.cut_short and not run.resets:
            rounds = confirmation_fetches(site, run.policy, run.number)
            again = await self.in_thread(next, rounds, None)
            self._allow_grace()
            while again and not self.pace.halted:
                yield again
                again = await self.in_thread(next, rounds, None)

    async def _site_waves(self, site: SiteCrawl, tries: BrowserTries) -> AsyncIterator[list[Fetch]]:
        """The pages, then the probes, until those lead to no more pages."""
        spellings = SpellingChecks(site, self.run.documents, self.run.number)
        has_probed = True
        while has_probed:
            while not self.pace.halted and (wave := site.next_wave()):
                yield wave
            has_probed = False
            async for wave in self._rounds(chain(spellings.rounds(), tries.rounds(site))):
                has_probed = True
                yield wave

    async def _rounds(self, rounds: Iterator[list[Fetch]]) -> AsyncIterator[list[Fetch]]:
        while not self.pace.halted and (wave := await self.in_thread(next, rounds, None)):
            yield wave

    def _further_checks(self, site: SiteCrawl | None) -> list[Fetch]:
        """Every target once more, and the pages that are waiting for `stability_checks`."""
        return self.run.targets.fetches() + (pending_pages(site, self.run.policy) if site else [])

    async def _until_in_flight(self, most: int) -> None:
        while self._in_flight > most and not self.run.cut_short:
            self._progress.clear()
            await self._progress.wait()

    def _request(self, fetch: Fetch) -> Request:
        return Request(
            fetch.url,
            method=fetch.method,
            headers=fetch.validators | ({"Cache-Control": b"no-cache"} if fetch.repeat else {}),
            body=self.run.secrets.fill_body(fetch.body or ""),
            callback=self.parse_reply,
            errback=self.parse_failure,
            cb_kwargs={"fetch": fetch},
            meta={
                META_KEY: page_context(self.run, fetch),
                MAY_SHARE_KEY: self._is_first_check and not (fetch.repeat or fetch.has_steps),
                # What one page's steps put in the site's session must not alter other pages.
                "cookiejar": fetch if fetch.has_steps else None,
            },
        )

    def parse_reply(self, response: Response, fetch: Fetch) -> Iterator[PageItem]:
        yield PageItem(fetch, reply_of(response, self.run.secrets))

    def parse_failure(self, failure: Any) -> Iterator[PageItem]:
        if isinstance(failure.value, _OUR_FAULTS):
            self.logger.error("Could not fetch a page\n%s", failure.getTraceback())
            self.run.record_error(failure.value)
        fetch = failure.request.cb_kwargs["fetch"]
        if isinstance(error := failure.value, StepFailed):
            self.run.failed_steps[fetch.request] = fetch.url, str(error), error.screenshot
        yield PageItem(fetch, result_of(fetch, failure.value))

    def _item_scraped(self) -> None:
        self._in_flight -= 1
        self._progress.set()

    def _item_dropped(self, item: PageItem, exception: DropItem) -> None:
        if not isinstance(exception, NotAPage):
            self.run.record(item.fetch, FetchResult(Outcome.DROPPED, item.fetch.url, _DROPPED))
        self._item_scraped()

    def _item_error(self, failure: Any) -> None:
        """With a user's pipeline in the chain, the fault is more likely theirs than ours."""
        error, pipelines = failure.value, self.settings.getdict
        added = pipelines("ITEM_PIPELINES").keys() - pipelines("ITEM_PIPELINES_BASE").keys()
        is_first = self.run.error is None
        self._crashed(failure)
        if added and is_first and not isinstance(error, WatcherError):
            self.run.error = (
                f"An item pipeline failed ({type(error).__name__}: {error}); check that yours "
                "return the item, and see the traceback in `watcher log`."
            )

    def _crashed(self, failure: Any) -> None:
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
                halfway, site = inf, self.run.site
                if self._in_flight > self.pace.downloading or (site and site.has_waiting_pages()):
                    self.pace.drop_stalled()
            if monotonic() >= self._deadline and not self.pace.halted:
                self.run.stopped_by = self.run.stopped_by or StoppedBy.MAX_SECONDS
                self.pace.halt()
            await asyncio.sleep(TICK_SECONDS)
        self.pace.halt()

    def _allow_grace(self, least: float = MIN_GRACE_SECONDS) -> None:
        """Confirmation fetches and assets get a little time beyond `max_seconds`."""
        if max_seconds := self.run.settings.max_seconds:
            grace = max(least, max_seconds / 10)
            self._deadline = max(self._deadline, monotonic() + grace)
            self.pace.resume()

    async def in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        """Keeps long work off the reactor.

        Call it only when no request is in flight: the pipelines use the same store connection.
        """
        return await self._worker.call(work, *arguments)

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
