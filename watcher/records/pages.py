"""Pages, their captures and their versions."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from msgspec import Struct

from watcher.records.changes import (
    Category,
    Record,
)
from watcher.records.documents import Block, Edit
from watcher.records.indexing import NO_HEADERS, BrokenLinks, IndexingHeaders
from watcher.records.resources import Resource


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


@dataclass(frozen=True, slots=True)
class Capture:
    """What one fetch returned. Its body is stored apart, under `body_hash`."""

    id: int
    run: int
    url: str
    fetched_at: str
    body_hash: str
    content_type: str
    etag: str | None = None
    last_modified: str | None = None
    request: str = ""
    """A digest of the method, headers, body and proxy that it was asked for with."""
    rendered: bool = False
    embedded: tuple[Resource, ...] = ()
    """The frames and pictures that were fetched as part of it, sorted."""
    indexing: IndexingHeaders = NO_HEADERS
    broken_links: BrokenLinks | None = None
    """None if its links were not checked."""

    @property
    def content(self) -> tuple[str, tuple[Resource, ...]]:
        """Equal for captures with the same bytes."""
        return self.body_hash, self.embedded

    @property
    def bare(self) -> "Capture":
        return replace(self, embedded=()) if self.embedded else self

    @property
    def broke(self) -> tuple[str, ...]:
        return self.broken_links.broke if self.broken_links else ()

    @property
    def unchecked(self) -> "Capture":
        return replace(self, broken_links=None) if self.broken_links else self

    def part(self, resource: Resource) -> "Capture":
        """A frame or a picture, to be read as a page is."""
        url, body_hash = resource.final_url, resource.body_hash
        return Capture(self.id, self.run, url, self.fetched_at, body_hash, resource.content_type)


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


class TeaserBox(Struct, frozen=True):
    """The recent history of a box of links beside a page's main text."""

    name: str
    runs: tuple[int, ...] = ()
    """The last few in which it changed."""
    gone: tuple[int, ...] = ()
    """Checksums of the links that have left it."""
    rotates: bool = False
    """A link has come back to it, or has come to other pages too."""


class Translation(Struct, frozen=True):
    """A page's last reference in a language that it does not show now."""

    capture: Capture
    marks: tuple[Mark, ...] = ()
    figures_told: tuple[str, ...] = ()
    """Those that have come since, by edits that were told in another language."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What is known of a page besides two captures of it."""

    marks: tuple[Mark, ...] = ()
    confirmations: tuple[tuple[Edit, ...], ...] = ()
    """The edits from the first fetch to each confirmation fetch."""
    explained: dict[str, tuple[Edit, ...]] = field(default_factory=dict)
    """By rule, the edits that other pages account for."""
    moved: dict[str, str] | None = None
    """For links that followed a page to its new address, the old address and the new."""
    steady: tuple[int, ...] = ()
    """Checksums of the masked spans whose edits the page's history shows to be content."""
    sitewide_fields: tuple[str, ...] = ()
    """The `noindex` and the broken links that every page of a small site now has."""
    replaced: tuple[int, ...] = ()
    candidate: Capture | None = None
    was_pending: bool = False
    checks: int = 1
    """How many checks in this run it stands for."""


@dataclass(frozen=True, slots=True)
class Check:
    """One capture as its run judged it. Replay judges it again."""

    run: int
    capture: Capture
    is_baseline: bool = False
    is_new: bool = False
    """Its content differs from what the page last showed."""
    differs: bool = False
    """Its content differs from the reference."""
    is_pending: bool = False
    is_version: bool = False
    is_held_back: bool = False
    read_run: int = 0
    evidence: Evidence = field(default_factory=Evidence)
    """Its marks are those that the check left."""


class Presence(StrEnum):
    UNREAD = "unread"
    LIVE = "live"
    GONE = "gone"
    MOVED = "moved"


class PageState(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a page remembers between runs. It is stored as JSON."""

    read_run: int = 0
    """The last run in which the reference was what the page showed."""
    full_run: int = 0
    """The last run that got a body rather than a 304."""
    content_hash: str = ""
    was_reset: bool = False
    """Its next capture is a baseline."""
    awaited_url: str = ""
    """For a start page or a target that has never been read, its address if that answered 404."""
    doubted_runs: int = 0
    """Runs in a row in which it vanished along with most of the site."""
    checks: int = 0
    """Checks in a row that have differed from the reference."""
    marks: tuple[Mark, ...] = ()
    replaced: tuple[int, ...] = ()
    """Checksums of the edits that would undo its last change."""
    translations: tuple[Translation, ...] = ()
    teaser_boxes: tuple[TeaserBox, ...] = ()
    pushed_off: tuple[int, ...] = ()
    """Checksums of the last items that were pushed off its lists."""
    steady_runs: int = 0
    """For how many runs its masked spans have stood, up to the most that any mask asks."""
    recent_spans: tuple[tuple[int, int], ...] = ()
    """The checksums of those that have stood for fewer, each with its number of runs."""
    checks_made: int = 0
    candidate_since: str | None = None
    changed_at: str | None = None
    built_from: tuple[str, ...] = ()
    needs_browser: bool = False
    """As in its last result. It is then rendered even after its headers or proxy are edited."""
    held_back_lines: tuple[str, ...] = ()
    """The lines of its menus and footers that came by an edit."""
    held_back_came: tuple[str, ...] = ()
    held_back_went: tuple[str, ...] = ()
    """Those that came and went in the last run, and are in no version yet."""
    matched_by: str | None = None
    """For a target, the selector that last found a value."""
    was_scanned: bool = False
    """For a target, nothing is still to be tried in the browser."""
    payload: str = ""
    """For a target, a digest of its method and body. Empty for a plain GET."""


@dataclass(frozen=True, slots=True, eq=False)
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
    state: PageState = field(default_factory=PageState)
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

    @property
    def live_reference(self) -> Capture | None:
        """What the page is compared against, if it is known to be there."""
        return self.reference if self.presence is Presence.LIVE else None

    @property
    def was_read(self) -> bool:
        """In the run that gave it its status."""
        unread = (PageStatus.REMOVED, PageStatus.MOVED, PageStatus.UNVERIFIED, PageStatus.FAILED)
        return self.status is not None and self.status not in unread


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
