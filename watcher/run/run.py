"""One run of a watch, while it crawls."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from traceback import format_exception
from typing import Literal

from watcher import clock
from watcher.config.credentials import shown_url, without_login
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.errors import WatcherError, describe_error
from watcher.history.documents import DocumentCache
from watcher.records import (
    Fetch,
    FetchResult,
    Incident,
    LogLine,
    Outcome,
    Page,
    PageEventData,
    StartEventData,
    StoppedBy,
    Summary,
)
from watcher.run.crawl import SiteCrawl
from watcher.run.sitemaps import SitemapWalk
from watcher.run.targets import TargetChecks
from watcher.store.captures import CaptureWriter
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.verdicts.policy import Policy


@dataclass(kw_only=True)
class Run:
    store: Store
    watch: StoredWatch
    settings: Settings
    """The watch's settings, with this run's overrides."""
    number: int
    secrets: Secrets
    writer: CaptureWriter
    documents: DocumentCache
    policy: Policy
    pages: Mapping[str, Page]
    """The site's, by key, as stored when the run began. The crawl adds some that have no id."""
    target_pages: list[Page]
    incidents: dict[str, Incident]
    targets: TargetChecks
    site: SiteCrawl | None
    sitemaps: SitemapWalk | None
    resets: bool
    is_trial: bool
    """Its overrides alter the requests, so it moves no reference."""
    warnings: list[str]
    wanted_at: datetime = field(default_factory=clock.now)
    """When it fell due or was asked for. It takes no reply that another watch got before that."""
    is_temporary: bool = False
    """Its store is about to be deleted, so nothing is sealed or indexed."""
    resources: ExitStack = field(default_factory=ExitStack)
    """The watch's lock and the store's connection, held until the run has finished."""
    stopped_by: StoppedBy | None = None
    closed_by: str | None = None
    """The Scrapy setting that ended the crawl early."""
    error: str | None = None
    log: list[LogLine] = field(default_factory=list)
    failed_steps: dict[str, tuple[str, str, bytes | None]] = field(default_factory=dict)
    """By request: the address, the reason and the screenshot."""
    fetched: int = 0
    summary: Summary | None = None
    """Set once the run is committed and its changes are told."""
    _results: dict[Fetch, FetchResult] = field(default_factory=dict)

    @property
    def cut_short(self) -> bool:
        return self.stopped_by is not None and self.stopped_by.cut_short

    def stored_pages(self) -> Iterator[Page]:
        return (page for page in chain(self.pages.values(), self.target_pages) if page.id)

    def record(self, fetch: Fetch, result: FetchResult) -> None:
        """A later result for the same fetch replaces the earlier, until `settle`."""
        self.fetched += fetch not in self._results
        self._results[fetch] = result

    def settle(self, fetches: Sequence[Fetch]) -> None:
        """Take in the results in the order of their fetches, and not of their arrival."""
        results = [
            (fetch, self._results.pop(fetch, FetchResult(Outcome.NOT_REACHED, fetch.url)))
            for fetch in fetches
        ]
        self.targets.record([each for each in results if each[0].for_target])
        if self.site and (of_pages := [each for each in results if not each[0].for_target]):
            self.site.record(of_pages)

    def is_page(self, fetch: Fetch, result: FetchResult) -> bool:
        """As opposed to a broken link, a download, or a redirect out of scope."""
        if fetch.for_target or self.site is None:
            return True
        if result.outcome is Outcome.READ:
            return self.site.scope.home is None or self.site.scope.covers(result.url)
        return result.outcome is Outcome.FAILED or fetch.reference is not None

    def start_event_data(self) -> StartEventData:
        known = [page.state.read_run for page in self.stored_pages() if page.reference]
        return {
            "watch": self.watch.id,
            "url": self.settings.url and shown_url(without_login(self.settings.url)),
            "run": self.number,
            "baseline": self.site.is_baseline if self.site else self.resets or not known,
            "baseline_run": max(known, default=None),
            "known_pages": len(known),
        }

    def page_event_data(self, fetch: Fetch, result: FetchResult) -> PageEventData:
        expected = max(0, self.site.expected() - len(self._results)) if self.site else 0
        data: PageEventData = {
            "watch": self.watch.id,
            "url": fetch.url,
            "outcome": result.outcome.value,
            "not_modified": result.not_modified,
            "second_look": fetch.repeat,
            "error": None if result.outcome is Outcome.READ else result.reason,
            "done": self.fetched,
            "total": self.fetched + expected,
        }
        return self.documents.redactor.record(data)

    def add_to_log(
        self, level: Literal["info", "warning", "error"], message: str, url: str | None = None
    ) -> None:
        self.log.append(LogLine(clock.stamp(), level, message, url))

    def record_error(self, error: BaseException) -> None:
        """Let the run go on, but not end as a success."""
        if self.error is None:
            self.error = describe_error(error)
            self.log += traceback_lines(error)

    def fail(self, error: BaseException) -> None:
        """Cut the run short: it will record nothing."""
        self.stopped_by = StoppedBy.ERROR
        self.record_error(error)

    def cancel(self) -> None:
        if self.stopped_by is not StoppedBy.ERROR:
            self.stopped_by = StoppedBy.CANCELLED
            self.error = "The run was cancelled; the next one will report what it missed."


def traceback_lines(error: BaseException) -> list[LogLine]:
    """An error that is raised on purpose says all in its message."""
    text = "".join(format_exception(error)).rstrip()
    return [] if isinstance(error, WatcherError) else [LogLine(clock.stamp(), "error", text)]
