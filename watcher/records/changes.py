"""What people are told."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, TypedDict

import msgspec

from watcher.records.facts import FactChange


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


class SectionChange(TypedDict):
    """`before` and `after` are Markdown, and hold only the blocks that differ."""

    heading: str
    path: list[str]
    kind: Literal["added", "removed", "edited"]
    before: str
    after: str


class ItemChange(TypedDict):
    """A record of a list, in plain text. It is as it now reads, or last read if it was removed."""

    kind: Literal["added", "edited", "removed"]
    title: str
    url: str | None
    text: str


class FieldChange(TypedDict):
    """Plain text; `noindex` is "true" or "false", and a list has one entry on each line."""

    before: str
    after: str


class ChangeEvent(TypedDict):
    """A target's change, as schemas/change-event.v1.json describes it."""

    topic: str
    schema: str
    timestamp: str
    url: str
    watcherId: str
    label: str
    changeType: Literal["created", "removed", "updated"]
    oldValue: str | None
    newValue: str | None
    confidence: float
    diff: dict[str, Any]
    meta: dict[str, Any]


class Record:
    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """The record as plain JSON values."""
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return plain


@dataclass(frozen=True, kw_only=True, slots=True)
class Change(Record):
    """One thing that a run found."""

    id: str = ""
    cursor: int = 0
    watch: str = ""
    run: int = 0
    detected_at: str = ""
    kind: ChangeKind
    category: Category | None = None
    url: str
    title: str = ""
    headline: str = ""
    """One line of plain text that says what happened."""
    before_hash: str | None = None
    after_hash: str | None = None
    backfill: bool = False
    fields: dict[str, FieldChange] = field(default_factory=dict)
    sections: list[SectionChange] = field(default_factory=list)
    items: list[ItemChange] = field(default_factory=list)
    facts: list[FactChange] = field(default_factory=list)
    to: str | None = None
    pages: list[str] = field(default_factory=list)
    event: ChangeEvent | None = None
    note: str | None = None
    """What the sections cannot say: why pages are unreachable, or that a file's bytes differ."""
    part_of: str | None = None
    """The id of the change under which people are shown this one. That one is no part itself.
    It is of the same run, unless this is a part of a notice that came late."""
    reviewed_at: str | None = None
    """When someone marked it as read. No proof covers this or the note."""
    review_note: str | None = None


@dataclass(frozen=True, slots=True)
class Reason(Record):
    """Why a change passed a receiver's filters."""

    change: str
    """Its id."""
    word: str
    """As `match` has it. Empty for a new item that `kinds` passed. For `when`, what was met."""
    where: str
    """One of text, item, heading, column, title and label; unread if the page could not be read.
    For `when` it is product, and `text` is the product's name, or else words."""
    text: str

    @property
    def is_condition(self) -> bool:
        return self.where in ("product", "words")


@dataclass(frozen=True, slots=True)
class HeldBack(Record):
    """A difference that was not told, in plain text, and the rule that held it back."""

    rule: str
    before: str
    after: str
    heading: str = ""
