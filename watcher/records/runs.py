"""What a run did."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, Self, TypedDict

from watcher.errors import ExitCode
from watcher.records.changes import (
    Change,
    Record,
)


class StoppedBy(StrEnum):
    MAX_PAGES = "max_pages"
    MAX_SECONDS = "max_seconds"
    CANCELLED = "cancelled"
    ERROR = "error"

    @property
    def cut_short(self) -> bool:
        """A run that is cut short records nothing; one that ends at a limit counts."""
        return self in (StoppedBy.CANCELLED, StoppedBy.ERROR)


@dataclass(frozen=True, kw_only=True)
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


@dataclass(frozen=True, kw_only=True)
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
    changes: Sequence[Change] = field(default_factory=list)
    """A list, except in the process of a run that found too many to hold in memory."""

    def to_dict(self) -> dict[str, Any]:
        return Record.to_dict(replace(self, changes=list(self.changes)))

    def with_warnings(self, warnings: Sequence[str]) -> Self:
        return replace(self, warnings=[*self.warnings, *warnings])

    def exit_code(self, fail_on_change: bool = False) -> ExitCode:
        if self.error:
            return ExitCode.FAILED
        return ExitCode.CHANGED if fail_on_change and self.changes else ExitCode.OK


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


@dataclass(frozen=True)
class LogLine(Record):
    at: str
    level: Literal["info", "warning", "error"]
    message: str
    url: str | None = None


class StartEventData(TypedDict):
    watch: str
    url: str | None
    run: int
    baseline: bool
    baseline_run: int | None
    known_pages: int


class PageEventData(TypedDict):
    watch: str
    url: str
    outcome: str
    not_modified: bool
    second_look: bool
    error: str | None
    done: int
    total: int


@dataclass(frozen=True)
class Event(Record):
    """A step of a run that is being streamed."""

    type: Literal["watch", "page", "change", "done"]
    data: dict[str, Any]
