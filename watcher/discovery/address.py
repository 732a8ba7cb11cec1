"""An address that a watch has met."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

UNLINKED = 1_000_000
"""The depth of an address that no known chain of links leads to."""


class Standing(StrEnum):
    UNFETCHED = "unfetched"
    PAGE = "page"
    GONE = "gone"
    """Was a page, and now answers 404 or redirects."""
    DEAD = "dead"
    """Never was a page: a broken link, or a redirect to one."""
    MERGED = "merged"
    """Agrees with its canonical page. Looked at now and then, in case it no longer does."""
    IGNORED = "ignored"
    """An image, video or archive."""


@dataclass(slots=True, eq=False)
class Address:
    key: str
    url: str
    standing: Standing = Standing.UNFETCHED
    depth: int = UNLINKED
    streak: int = 0
    """How many links in a row led here through like addresses that brought nothing new."""
    late: bool = False
    """Looks like a filter or a path that grows, so it waits for all other pages."""
    new: bool = False
    """Appeared on a page or sitemap read before, and has not been read yet."""
    turn: int = 0
    """The run in which it last had its turn; for a merged one, the run of its next."""
