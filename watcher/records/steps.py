"""A step that failed."""

from dataclasses import dataclass

from watcher.records.changes import Record


@dataclass(frozen=True, kw_only=True)
class FailedStep(Record):
    number: int
    """Its place among the failed steps of its run, from 1."""
    run: int
    url: str
    reason: str
    has_screenshot: bool
    """A page whose scripts never yield cannot be photographed."""
