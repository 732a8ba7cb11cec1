"""Runs the spider in this process. The reactor cannot restart, so that works once."""

import asyncio
import logging
import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Self, cast

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from watcher import clock, signals
from watcher.api.jobs import Job, Result
from watcher.download.sharing import Shared
from watcher.errors import UsageError, WatcherError, describe_error
from watcher.records import Event, PageEventData, Summary
from watcher.run.run import Run
from watcher.spiders.watch import WatchSpider
from watcher.store.pool import StorePool
from watcher.subprocesses import WorkerProcess
from watcher.tuning import collect_garbage_rarely, switch_threads_often

logger = logging.getLogger(__name__)

WATCHES_AT_ONCE = 16
IDLE_HOSTS = 32
OUR_SETTINGS = "watcher.settings"

Listener = Callable[[Event], None]


class WatchCrawl:
    """Schedules one crawl, and says afterwards how it ended."""

    def __init__(
        self, process: AsyncCrawlerProcess, crawler: Crawler, arguments: Mapping[str, Any]
    ) -> None:
        collect_garbage_rarely()
        self.task = process.crawl(crawler, **arguments)
        self._summary: Summary | None = None
        crawler.signals.connect(self._finished, signals.run_finished)

    def _finished(self, summary: Summary) -> None:
        self._summary = summary

    def summary(self) -> Summary:
        """Raises WatcherError when the run could not begin, or did not reach its end."""
        if self._summary:
            return self._summary
        error = self.task.exception() if self.task.done() and not self.task.cancelled() else None
        if isinstance(error, WatcherError):
            raise error
        if error:
            logger.error("The run could not begin", exc_info=error)
            raise WatcherError(describe_error(error))
        raise WatcherError("The run was cut short; the next one will report what it missed.")


class _Progress:
    """Turns a crawler's signals into events."""

    def __init__(self, crawler: Crawler, listener: Listener) -> None:
        self._listener = listener
        crawler.signals.connect(self._began, signals.run_began)
        crawler.signals.connect(self._fetched, signals.page_fetched)

    def _began(self, run: Run) -> None:
        self._listener(Event("watch", dict(run.start_event_data())))

    def _fetched(self, data: PageEventData) -> None:
        self._listener(Event("page", dict(data)))


class Batch(AsyncCrawlerProcess):
    """Runs several watches at once. Those on one host take turns."""

    def __init__(self, listener: Listener | None = None, *, verbose: bool = False) -> None:
        module = os.environ.get("SCRAPY_SETTINGS_MODULE") or OUR_SETTINGS
        self._has_usual_settings = module == OUR_SETTINGS
        super().__init__(_settings(module, verbose=verbose))
        if not verbose:
            logging.disable(logging.CRITICAL)
        self._listener = listener
        self._loop = asyncio.get_event_loop()
        self._stopping = False
        self._results: dict[int, Result] = {}
        self._jobs: list[asyncio.Task[None]] = []
        self._crawler_of: dict[str, Crawler] = {}
        self._stores = StorePool()
        self._idle: dict[str, Shared] = {}
        """What each host's last watch left for the next, the oldest first."""

    def create_crawler(self, crawler_or_spidercls: type[Spider] | str | Crawler) -> Crawler:
        """Scrapy would give a crawler that was made here each of our settings once more."""
        if isinstance(crawler_or_spidercls, Crawler):
            return crawler_or_spidercls
        return super().create_crawler(crawler_or_spidercls)

    def start(self, stop_after_crawl: bool = True, install_signal_handlers: bool = True) -> None:
        with closing(self._stores):
            super().start(stop_after_crawl, install_signal_handlers)

    def run(self, jobs: Sequence[Job]) -> list[Result]:
        if len(jobs) > 1:
            switch_threads_often()
        places = asyncio.Semaphore(WATCHES_AT_ONCE)
        by_host: dict[str, dict[int, Job]] = defaultdict(dict)
        for position, job in enumerate(jobs):
            arguments = {**job.arguments, "_asked_at": clock.now()}
            by_host[job.host][position] = replace(job, arguments=arguments)
        self._jobs = [
            self._loop.create_task(self._run_host(own, places, is_shared=len(jobs) > 1))
            for own in by_host.values()
        ]
        self.start()
        not_run = WatcherError("The run was cancelled; the next one will report what it missed.")
        return [self._results.get(position, not_run) for position in range(len(jobs))]

    async def _run_host(
        self, jobs: Mapping[int, Job], places: asyncio.Semaphore, *, is_shared: bool
    ) -> None:
        async with places:
            for position, job in jobs.items():
                if self._stopping:
                    return
                crawl = await self._run_watch(job, self._listener, is_shared=is_shared)
                try:
                    self._results[position] = crawl.summary()
                except WatcherError as error:
                    is_unnamed = is_shared and repr(job.watch_id) not in str(error)
                    self._results[position] = (
                        type(error)(f"{job.watch_id}: {error}") if is_unnamed else error
                    )

    async def _run_watch(
        self, job: Job, listener: Listener | None, *, is_shared: bool
    ) -> WatchCrawl:
        crawler = self._crawler_of[job.watch_id] = self.create_crawler(_spider_for(job))
        # Signals hold their receivers weakly.
        _progress = listener and _Progress(crawler, listener)
        if is_shared:
            crawler.signals.connect(_use_worker_process, signals.run_began)
        own: dict[str, Any] = {"_has_usual_settings": self._has_usual_settings}
        if shared := (self._idle.pop(job.host, None) or Shared()) if is_shared else None:
            own |= {"_shared": shared, "_open_store": self._stores.open}
        crawl = WatchCrawl(self, crawler, job.arguments | own)
        await asyncio.wait([crawl.task])
        # If it was stopped while its spider was closing, the task ends before the run does.
        while not (crawl.task.cancelled() or crawl.task.exception()) and crawler.engine.spider:
            await asyncio.sleep(0.05)
        self._crawler_of.pop(job.watch_id, None)
        if shared:
            shared.pass_on()
            if self._idle.setdefault(job.host, shared) is not shared:
                await shared.close()  # Another watch of the host ran at the same time.
            elif len(self._idle) > IDLE_HOSTS:
                await self._idle.pop(next(iter(self._idle))).close()
        return crawl

    async def _stop_watch(self, watch_id: str) -> None:
        while crawler := self._crawler_of.get(watch_id):
            if _is_running(crawler):
                await crawler.stop_async()
            await asyncio.sleep(0.05)

    async def join(self) -> None:
        if self._jobs:
            await asyncio.wait(self._jobs)

    async def stop(self) -> None:
        self._stopping = True
        # A crawler that is told to stop while it is still starting would never end.
        while not all(job.done() for job in self._jobs):
            for crawler in list(self.crawlers):
                if _is_running(crawler):
                    self._loop.create_task(crawler.stop_async())
            await asyncio.wait(self._jobs, timeout=0.05)

    def cancel(self) -> None:
        """May be called from any thread."""
        self._loop.call_soon_threadsafe(lambda: self._loop.create_task(self.stop()))


class _PlainSettings(Settings):
    """Each crawler takes a copy, and for plain values pickle is much quicker than deepcopy."""

    def copy(self) -> Self:
        return cast(Self, pickle.loads(pickle.dumps(self)))


def _settings(module: str, *, verbose: bool) -> Settings:
    settings = _PlainSettings() if module == OUR_SETTINGS else Settings()
    try:
        for name in (OUR_SETTINGS, module):
            settings.setmodule(name, priority="project")
    except ImportError as error:
        raise UsageError(
            f"SCRAPY_SETTINGS_MODULE cannot be imported ({error}); put it on PYTHONPATH."
        ) from error
    settings.setdict({"LOG_ENABLED": verbose, "LOG_LEVEL": "DEBUG" if verbose else "CRITICAL"})
    settings["LOG_VERSIONS"] = []
    if module == OUR_SETTINGS and not verbose:
        # No setting asks for Scrapy's extensions, and nothing reads the stats.
        settings["STATS_DUMP"] = False
        # Nothing is logged, and each crawler would install the handler twice more.
        settings["LOG_INSTALL_ROOT_HANDLER"] = False
        extensions = settings.getdict("EXTENSIONS_BASE").items()
        settings["EXTENSIONS_BASE"] = {k: v for k, v in extensions if k.startswith("watcher.")}
        del settings["DOWNLOADER_MIDDLEWARES_BASE"][
            "scrapy.downloadermiddlewares.stats.DownloaderStats"
        ]
    return settings


def _spider_for(job: Job) -> type[WatchSpider]:
    if "_side" not in job.arguments:
        return WatchSpider
    from watcher.spiders.side import SideSpider

    return SideSpider


def _use_worker_process(run: Run) -> None:
    """Parse large pages in another process, since a thread would slow the other watches."""
    run.documents.worker = run.resources.enter_context(WorkerProcess())


def _is_running(crawler: Crawler) -> bool:
    try:
        return crawler.crawling and crawler.engine.running
    except RuntimeError:
        return False
