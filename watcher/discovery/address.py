"""An address that a watch has met."""

from dataclasses import dataclass

from watcher.records import UrlState

UNLINKED = 1_000_000
"""The depth of an address that no known chain of links leads to."""


@dataclass(slots=True, eq=False)
class Address:
    key: str
    url: str
    state: UrlState = UrlState.UNFETCHED
    depth: int = UNLINKED
    streak: int = 0
    """How many links in a row led here through like addresses that brought nothing new."""
    late: bool = False
    """Looks like a filter or a path that grows, so it waits for all other pages."""
    new: bool = False
    """Appeared on a page or sitemap read before, and has not been read yet."""
    last_fetched_run: int = 0
    """Or the run that first met it. A merged address has the run of its next fetch here."""
