"""The result of comparing two sites."""

from dataclasses import dataclass, field
from typing import Literal

from watcher.errors import ExitCode
from watcher.records.changes import Change, ChangeKind, Record
from watcher.records.runs import StoppedBy

FailOn = Literal["any", "structural"]

_LOSSES = (ChangeKind.REMOVED, ChangeKind.MOVED, ChangeKind.UNREACHABLE)


@dataclass(frozen=True)
class UnreadPage(Record):
    """A page that was not compared."""

    side: Literal["a", "b"]
    url: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class SiteComparison(Record):
    a: str
    """The site's address. A folder has a file:// address."""
    b: str
    private: bool = False
    """Whether a site was read with a secret, so that the changes may quote private pages."""
    pages_a: int = 0
    """How many pages were read."""
    pages_b: int = 0
    stopped_by: StoppedBy | None = None
    """The limit that left pages unread."""
    error: str | None = None
    """Why a site could not be read, as one sentence."""
    warnings: list[str] = field(default_factory=list)
    unread: list[UnreadPage] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    @property
    def is_structural(self) -> bool:
        """Whether B has lost a page, redirects one, or differs in a field such as the title."""
        return any(change.fields or change.kind in _LOSSES for change in self.changes)

    def exit_code(self, fail_on: FailOn | None = None) -> ExitCode:
        if self.error:
            return ExitCode.FAILED
        if fail_on is None:
            return ExitCode.OK
        if self.is_structural or (fail_on == "any" and self.changes):
            return ExitCode.CHANGED
        # What was not compared may hold just what the caller asks about.
        is_in_doubt = self.stopped_by or (fail_on == "any" and self.unread)
        return ExitCode.FAILED if is_in_doubt else ExitCode.OK
