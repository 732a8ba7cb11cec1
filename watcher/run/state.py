"""All that a run has gathered, for the steps that close it."""

from __future__ import annotations

import gc
from dataclasses import dataclass, field

from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.history.documents import DocumentCache
from watcher.records import Incident, Page, StoppedBy
from watcher.run.crawl import SiteCrawl
from watcher.run.log import RunLog
from watcher.run.sitemaps import SitemapWalk
from watcher.run.targets.checks import TargetChecks
from watcher.store.database import Store
from watcher.store.watches import StoredWatch

_MANY_PAGES = 1000


@dataclass
class RunState:
    store: Store
    watch: StoredWatch
    settings: Settings
    """The watch's settings, with this run's overrides."""
    number: int
    reader: DocumentCache
    secrets: Secrets
    targets: TargetChecks
    pages: list[Page]
    """As they were stored when the run began."""
    incidents: dict[str, Incident]
    log: RunLog
    resets: bool = False
    is_trial: bool = False
    """Its overrides alter the requests, so it moves no reference."""
    site: SiteCrawl | None = None
    sitemaps: SitemapWalk | None = None
    stopped_by: StoppedBy | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)

    def forget_pages(self) -> None:
        """Once the run is committed, to make room for publishing it."""
        self.site = self.sitemaps = None
        is_large, self.pages = len(self.pages) > _MANY_PAGES, []
        if is_large:
            gc.collect()

    @property
    def cut_short(self) -> bool:
        return self.stopped_by is not None and self.stopped_by.cut_short
