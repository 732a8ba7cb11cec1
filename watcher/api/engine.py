"""Runs the spider in this process. The reactor cannot restart, so that works once."""

import asyncio
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from watcher import signals
from watcher.api.jobs import Job, Result
from watcher.errors import UsageError, WatcherError, describe_error
from watcher.records import Event, PageEventData, Summary
from watcher.run.run import Run
from watcher.spiders.watch import WatchSpider
from watcher.subprocesses import WorkerProcess
from watcher.tuning import collect_garbage_rarely, switch_threads_often

logger = logging.getLogger(__name__)

WATCHES_AT_ONCE = 16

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
        settings = Settings()
        for module in ("watcher.settings", os.environ.get("SCRAPY_SETTINGS_MODULE")):
            try:
                settings.setmodule(module or "watcher.settings", priority="project")
            except ImportError as error:
                raise UsageError(
                    f"SCRAPY_SETTINGS_MODULE cannot be imported ({error}); put it on PYTHONPATH."
                ) from error
        settings.setdict({"LOG_ENABLED": verbose, "LOG_LEVEL": "DEBUG" if verbose else "CRITICAL"})
        settings["LOG_VERSIONS"] = []
        super().__init__(settings)
        if not verbose:
            logging.disable(logging.CRITICAL)
        self._listener = listener
        self._loop = asyncio.get_event_loop()
        self._stopping = False
        self._results: dict[int, Result] = {}
        self._jobs: list[asyncio.Task[None]] = []
        self._crawler_of: dict[str, Crawler] = {}

    def run(self, jobs: Sequence[Job]) -> list[Result]:
        if len(jobs) > 1:
            switch_threads_often()
        places = asyncio.Semaphore(WATCHES_AT_ONCE)
        hosts: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._jobs = [
            self._loop.create_task(self._run_job(position, job, hosts[job.host], places))
            for position, job in enumerate(jobs)
        ]
        self.start()
        not_run = WatcherError("The run was cancelled; the next one will report what it missed.")
        return [self._results.get(position, not_run) for position in range(len(jobs))]

    async def _run_job(
        self, position: int, job: Job, host: asyncio.Lock, places: asyncio.Semaphore
    ) -> None:
        async with host, places:
            if self._stopping:
                return
            crawl = await self._run_watch(job, self._listener, is_shared=len(self._jobs) > 1)
        try:
            self._results[position] = crawl.summary()
        except WatcherError as error:
            is_unnamed = len(self._jobs) > 1 and repr(job.watch_id) not in str(error)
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
        crawl = WatchCrawl(self, crawler, job.arguments)
        await asyncio.wait([crawl.task])
        self._crawler_of.pop(job.watch_id, None)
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
