"""What a check of a bundle or a store found."""

from __future__ import annotations

from dataclasses import dataclass, field

from watcher.config.credentials import shown_url
from watcher.provenance.chain import Facts
from watcher.records import Record


@dataclass(frozen=True)
class Verdict(Record):
    holds: bool
    problem: str | None = None
    """The first thing that was found altered."""
    notes: list[str] = field(default_factory=list)


class BrokenProofError(Exception):
    """Ends a check. The message becomes the verdict's problem."""


def name_of(facts: Facts) -> str:
    return f"the version of {shown_url(facts.url)} captured at {facts.captured_at}"
