"""Pages, their captures and their versions."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from sys import intern

import msgspec
from msgspec import Struct

from watcher.records.changes import (
    Category,
    Record,
)
from watcher.records.documents import Block


class PageStatus(StrEnum):
    BASELINE = "baseline"
    ADDED = "added"
    REMOVED = "removed"
    MOVED = "moved"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    SUPPRESSED = "suppressed"
    PENDING = "pending"
    UNVERIFIED = "unverified"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class PageRow(Record):
    """A page as the last run left it."""

    url: str
    status: PageStatus
    category: Category | None = None
    title: str | None = None
    h1: str | None = None
    meta_description: str | None = None
    previous_title: str | None = None
    previous_h1: str | None = None
    previous_meta_description: str | None = None
    near_duplicate_of: str | None = None
    error: str | None = None
    target: str | None = None
    """A target's id; None for a page of a site."""


@dataclass(slots=True, eq=False)
class Capture:
    """What one fetch returned. It has an id once it is stored."""

    id: int
    run: int
    url: str
    fetched_at: str
    body_hash: str
    content_type: str
    etag: str | None
    last_modified: str | None
    request: str
    """A digest of the method, headers, body and proxy that it was asked for with."""
    rendered: bool

    def __post_init__(self) -> None:
        # On a large site each of these is otherwise held many times.
        self.url, self.fetched_at = intern(self.url), intern(self.fetched_at)
        self.content_type, self.request = intern(self.content_type), intern(self.request)

    def made_like(self, other: Capture) -> bool:
        """A page as served is never compared with one that a browser built."""
        return self.rendered == other.rendered


class Mark(Struct, frozen=True):
    """One place in a page whose text has differed between two fetches."""

    path: tuple[str, ...]
    anchor: str
    accepted: Block | None
    """What the place held when it was last told or baselined."""
    shown: Block | None
    """What the place holds in the reference."""
    steady_runs: int = 0
    latest: str | None = None
    """The key of what the place last held, when the reference stayed behind it."""
    flickers: int = 1
    """In how many runs its fetches disagreed."""
    runs_since_flicker: int = 0
    variants: tuple[int, ...] = ()
    """Checksums of the texts that it showed in those runs."""


class Presence(StrEnum):
    UNREAD = "unread"
    LIVE = "live"
    GONE = "gone"
    MOVED = "moved"


class PageState(msgspec.Struct, omit_defaults=True, gc=False):
    read_run: int = 0
    """The last run in which the reference was what the page showed."""
    full_run: int = 0
    """The last run that got a body rather than a 304."""
    content_hash: str = ""
    was_reset: bool = False
    """Its next capture is a baseline."""
    doubted_runs: int = 0
    """Runs in a row in which it vanished along with most of the site."""
    checks: int = 0
    """Checks in a row that have differed from the reference."""
    marks: tuple[Mark, ...] = ()
    checks_made: int = 0
    candidate_since: str | None = None
    changed_at: str | None = None
    built_from: tuple[str, ...] = ()
    held_back_lines: tuple[str, ...] = ()
    """The lines of its menus and footers that came by an edit."""
    held_back_came: tuple[str, ...] = ()
    held_back_went: tuple[str, ...] = ()
    """Those that came and went in the last run, and are in no version yet."""
    matched_by: str | None = None
    """For a target, the selector that last found a value."""
    payload: str = ""
    """For a target, a digest of its method and body. Empty for a plain GET."""


@dataclass(slots=True, eq=False)
class Page:
    key: str
    url: str
    target: str = ""
    id: int | None = None
    presence: Presence = Presence.UNREAD
    reference: Capture | None = None
    candidate: Capture | None = None
    status: PageStatus | None = None
    """None for one that is not listed, such as a page that is no longer in scope."""
    category: Category | None = None
    memory: PageState = field(default_factory=PageState)
    status_run: int = 0
    title: str | None = None
    h1: str | None = None
    meta_description: str | None = None
    previous_title: str | None = None
    previous_h1: str | None = None
    previous_meta_description: str | None = None
    near_duplicate_of: str | None = None
    error: str | None = None
    seen_at: str | None = None
    """When it was last read."""
    sketch: bytes | None = None
    """Only a new one, to be saved. See `sketches` for those in the store."""


@dataclass(frozen=True, slots=True)
class Version:
    id: int
    watch: str
    page: int
    key: str
    target: str
    run: int
    url: str
    title: str
    captured_at: str
    last_seen: str
    """When the page was last found to hold it."""
    body_hash: str
    content_type: str
    capture: int | None
    pruned_at: str | None
    """When its body and capture were dropped, on purpose."""
    held_back_text: str
    """The lines of its menus and footers that came by an edit."""
    is_held_back: bool
    """It differs from the version before only in those parts."""


class UrlState(StrEnum):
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
