"""The records that watcher tells people about. Their field names are the JSON keys."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal, TypedDict

import msgspec

from watcher.errors import ExitCode
from watcher.failures import Cause


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    MOVED = "moved"
    SITEWIDE = "sitewide"
    UNREACHABLE = "unreachable"
    RECOVERED = "recovered"


class Category(StrEnum):
    STRUCTURAL = "structural"
    BODY = "body"
    BOTH = "both"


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


class StoppedBy(StrEnum):
    MAX_PAGES = "max_pages"
    MAX_SECONDS = "max_seconds"
    CANCELLED = "cancelled"
    ERROR = "error"

    @property
    def cut_short(self) -> bool:
        """A run that is cut short records nothing; one that ends at a limit counts."""
        return self in (StoppedBy.CANCELLED, StoppedBy.ERROR)


class SectionChange(TypedDict):
    """`before` and `after` are Markdown, and hold only the blocks that differ."""

    heading: str
    path: list[str]
    kind: Literal["added", "removed", "edited"]
    before: str
    after: str


class FieldChange(TypedDict):
    """Plain text; `noindex` is "true" or "false"."""

    before: str
    after: str


class Record:
    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """The record as plain JSON values."""
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return plain


@dataclass(frozen=True, kw_only=True, slots=True)
class Change(Record):
    """One entry that a person is told about."""

    id: str = ""
    cursor: int = 0
    watch: str = ""
    run: int = 0
    detected_at: str = ""
    kind: ChangeKind
    category: Category | None = None
    url: str
    title: str = ""
    before_hash: str | None = None
    after_hash: str | None = None
    backfill: bool = False
    fields: dict[str, FieldChange] = field(default_factory=dict)
    sections: list[SectionChange] = field(default_factory=list)
    to: str | None = None
    pages: list[str] = field(default_factory=list)
    event: dict[str, Any] | None = None
    """For a target; see schemas/change-event.v1.json."""
    note: str | None = None
    """What the sections cannot say: why pages are unreachable, or that a file's bytes differ."""


@dataclass(frozen=True)
class HeldBack(Record):
    """A difference that was not told, in plain text, and the rule that held it back."""

    rule: str
    before: str
    after: str
    heading: str = ""


@dataclass(kw_only=True)
class TargetReport(Record):
    """What one run did for one target."""

    id: str
    label: str
    url: str
    checks: int = 0
    baseline: bool = False
    changed: bool = False
    candidate: str | None = None
    candidate_count: int = 0
    not_modified: int = 0
    error: str | None = None


class Usage(TypedDict):
    targets_registered: int
    events_emitted: int


@dataclass(kw_only=True)
class Summary(Record):
    """What one run did. The counts from `added` to `unverified` are pages by status."""

    watch: str
    run: int
    baseline: bool = False
    stopped_by: StoppedBy | None = None
    pages_ok: int = 0
    pages_failed: int = 0
    newly_failed: int = 0
    """Those of them that had not failed when last tried."""
    not_modified: int = 0
    beyond_cap: int = 0
    added: int = 0
    removed: int = 0
    moved: int = 0
    changed: int = 0
    unchanged: int = 0
    suppressed: int = 0
    pending: int = 0
    unverified: int = 0
    structural: int = 0
    body: int = 0
    near_duplicates: int = 0
    error: str | None = None
    """Why the run failed, as one sentence; None when it did not."""
    warnings: list[str] = field(default_factory=list)
    dropped_messages: int = 0
    """Those that waited for a receiver that is gone, and that no other receiver took."""
    targets: list[TargetReport] = field(default_factory=list)
    usage: Usage = field(default_factory=lambda: Usage(targets_registered=0, events_emitted=0))
    changes: list[Change] = field(default_factory=list)

    def exit_code(self, fail_on_change: bool = False) -> ExitCode:
        if self.error:
            return ExitCode.FAILED
        return ExitCode.CHANGED if fail_on_change and self.changes else ExitCode.OK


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


@dataclass(frozen=True, kw_only=True)
class RunRecord(Record):
    run: int
    started_at: str
    finished_at: str | None
    summary: Summary | None
    """Without its changes; None until the run has ended."""

    @property
    def was_interrupted(self) -> bool:
        """It was cancelled, or it was killed or is still running."""
        return self.summary is None or self.summary.stopped_by is StoppedBy.CANCELLED


class Health(StrEnum):
    NEW = "new"
    OK = "ok"
    WAITING = "waiting"
    OVERDUE = "overdue"
    DEGRADED = "degraded"
    FAILING = "failing"

    @property
    def needs_attention(self) -> bool:
        return self in (Health.OVERDUE, Health.DEGRADED, Health.FAILING)


class Subject(StrEnum):
    """What can fail, the most important first."""

    RUN = "run"
    START = "start"
    TARGET = "target"
    RECEIVER = "receiver"
    PAGE = "page"
    LINK = "link"
    """A page that has never been read."""


@dataclass(frozen=True, kw_only=True)
class Problem(Record):
    """Things of one kind that fail, or are waited for, for one reason."""

    subject: Subject
    cause: Cause
    reason: str
    remedy: str
    count: int
    url: str | None
    """The address of the first of them, if they are pages."""
    runs: int
    """For how many runs in a row."""
    waiting: bool


@dataclass(frozen=True)
class LogLine(Record):
    at: str
    level: Literal["info", "warning", "error"]
    message: str
    url: str | None = None


@dataclass(frozen=True, kw_only=True)
class Watch(Record):
    """A watch and how it is doing. Secrets in its settings are hidden."""

    id: str
    url: str | None
    settings: dict[str, Any]
    created_at: str
    feed_dir: str
    pages: int
    health: Health
    problem: str | None
    problems: list[Problem]
    running: bool
    paused: bool
    waiting: list[dict[str, Any]]
    """The `service`, `count` and `reason` of the work that is queued."""
    last_run: RunRecord | None
    next_run: str | None
    node: str | None = None
    """The scrapyd node that it was dispatched to, which holds its runs and changes."""
    dropped_messages: int = 0
    """How many waiting messages were dropped by the edit that returned this."""


@dataclass(frozen=True)
class Event(Record):
    """A step of a run that is being streamed."""

    type: Literal["watch", "page", "change", "done"]
    data: dict[str, Any]


def timestamp(moment: datetime) -> str:
    """The one form in which times are stored and shown; it sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
