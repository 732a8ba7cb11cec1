"""A page as watcher reads it: every visible block, in order."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct


@dataclass(frozen=True)
class Source:
    """What a fetch returned, as far as reading it needs."""

    body: bytes
    url: str
    content_type: str = ""


class Format(StrEnum):
    HTML = "html"
    TEXT = "text"


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    ROW = "row"
    CODE = "code"
    FIELD = "field"


class Block(Struct, array_like=True, gc=False):
    kind: BlockKind
    text: str
    links: tuple[str, ...] = ()
    slot: str = ""
    """The element that holds it, as `tag.class`; for a field, the field's name."""
    chrome: str = ""
    """The rule that labelled it chrome; empty for content."""


class Document(Struct, kw_only=True):
    format: Format
    title: str = ""
    h1: str = ""
    description: str = ""
    noindex: bool = False
    canonical: str | None = None
    links: tuple[str, ...] = ()
    """Every address that a crawler may follow from here: resolved, once each, in order."""
    blocks: list[Block] = []
