"""What a run concludes, worked out before the closing transaction opens."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from watcher.records import (
    Capture,
    Category,
    Change,
    Failure,
    HeldBack,
    Page,
    PageStatus,
    TargetReport,
)
from watcher.store.versions import NewVersion

_READ = (
    *(PageStatus.BASELINE, PageStatus.ADDED, PageStatus.CHANGED),
    *(PageStatus.UNCHANGED, PageStatus.SUPPRESSED, PageStatus.PENDING),
)


@dataclass
class Ledger:
    run: int
    pages: dict[Page, None] = field(default_factory=dict)
    """The pages to write, in order."""
    changes: list[Change] = field(default_factory=list)
    versions: list[NewVersion] = field(default_factory=list)
    held: dict[HeldBack, list[Page]] = field(default_factory=lambda: defaultdict(list))
    replaced: list[tuple[Capture, int]] = field(default_factory=list)
    sitewide: set[str] = field(default_factory=set)
    targets: list[TargetReport] = field(default_factory=list)
    failures: dict[Page, Failure] = field(default_factory=dict)
    """Why each page failed, or why one that was read may not be the page that is meant."""
    awaited: set[Page] = field(default_factory=set)
    """Those of them that are only waited for."""
    reset: list[Page] = field(default_factory=list)
    """Pages that lost their reference, whether or not the run got to them."""
    rebaselined: int = 0
    warnings: list[str] = field(default_factory=list)

    def set_status(
        self,
        page: Page,
        status: PageStatus | None,
        *,
        error: str | None = None,
        category: Category | None = None,
    ) -> None:
        page.status, page.status_run = status, self.run
        page.error, page.category = error, category
        self.pages[page] = None

    def fail(self, page: Page, failure: Failure) -> None:
        self.set_status(page, PageStatus.FAILED, error=failure.reason)
        self.failures[page] = failure

    def accept(self, page: Page, capture: Capture) -> None:
        """Make the capture the page's reference."""
        if page.reference is not None and page.reference is not capture:
            self.replaced.append((page.reference, page.memory.read_run))
        page.reference, page.candidate = capture, None
        page.memory.read_run = self.run

    def hold(self, page: Page, held: list[HeldBack]) -> None:
        for each in dict.fromkeys(held):
            self.held[each].append(page)

    def read_pages(self) -> list[Page]:
        return [page for page in self.pages if page.status in _READ and page.status_run == self.run]
