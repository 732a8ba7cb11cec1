"""What a crawl of a site found, as the verdicts take it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Protocol

from watcher.records import Capture, FetchResult, Page, UrlState


class KnownUrl(Protocol):
    url: str
    state: UrlState
    new: bool


@dataclass(frozen=True, kw_only=True)
class CrawlResult:
    run: int
    pages: Mapping[str, Page]
    """By key, as the last run left them."""
    results: Mapping[str, FetchResult]
    """By key, in the order in which the pages were asked for. The start page is first."""
    confirmations: Mapping[str, Sequence[Capture]]
    further_checks: Mapping[str, int]
    urls: Mapping[str, KnownUrl]
    in_scope: Set[str]
    """The keys of the known pages that were not asked for, but are still watched."""
    start_url: str
    home: str | None
    """Where the start URL led when it was first read."""
    start_led_to: str | None
    start_leads_to: str | None
    """Where it redirects out of scope, before this run and in it."""
    is_start_covered: bool
    """The start URL's fetch ended within the watch."""
    is_baseline: bool
    is_capped: bool
    is_catching_up: bool
    """Pages that earlier runs had no room for take their turn, and are no news."""
    resets: bool
    is_trial: bool

    def reference(self, key: str) -> Capture | None:
        return self.pages[key].live_reference if key in self.pages else None
