"""The result of comparing two documents."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from watcher.content.document import Block
from watcher.model import HeldBack

ANCHOR_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Edit:
    """One block that came (`old` is None), went (`new` is None) or was rewritten.

    The title, first H1, description and noindex are edits too, of blocks of kind FIELD.
    """

    path: tuple[str, ...]
    old: Block | None
    new: Block | None
    section_kind: Literal["added", "removed", "edited"] = "edited"
    place: int = 0
    """Edits with no unchanged block between them share a place."""
    anchor: str = ""
    """The end of the text of the last unchanged content block before it."""


@dataclass(slots=True)
class Difference:
    edits: list[Edit] = field(default_factory=list)
    held: list[HeldBack] = field(default_factory=list)
