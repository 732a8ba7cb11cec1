"""A page's blocks together with the elements around them, which the chrome rules need."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from watcher.content.html.inline import attributes_of
from watcher.records import Block, Document, first_h1

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

OnParse = Callable[[str, "LexborHTMLParser"], None]
"""May look at a page's text and tree, if it is parsed as it was served. It spares another parse."""

IGNORE_SELECTOR = "ignore-selector"

_LARGEST_CARD = 40
_NAMES_A_VALUE = re.compile(r"clock|count|time|updated|modif|views", re.I)
_NO_NUMBERS = re.compile(r"list-(?:style(?:-type)?: ?)?none|unstyled")
_LISTS = frozenset(("ul", "ol", "table", "tbody", "thead", "select", "pre", "p"))


class Region(Struct, eq=False):
    """An element, and the range of blocks that it holds."""

    tag: str
    attributes: str
    parent: Region | None
    start: int
    end: int = 0

    @property
    def indices(self) -> range:
        return range(self.start, self.end)


@dataclass
class Layout:
    """A document whose blocks are still being labelled."""

    fields: Document
    """All of the document but its blocks and its first H1."""
    blocks: list[Block]
    url: str = ""
    regions: list[Region] = field(default_factory=list)
    """In the order in which they open."""
    link_lengths: list[int] = field(default_factory=list)
    """For each block, how many of its characters are in links or buttons."""

    @classmethod
    def of(cls, document: Document) -> Layout:
        return cls(document, list(document.blocks))

    def document(self) -> Document:
        heading = first_h1(self.blocks)
        return replace(self.fields, blocks=tuple(self.blocks), h1=heading.text if heading else "")


@lru_cache(maxsize=4096)
def slot_of(tag: str, attributes: str) -> str:
    classes = attributes_of(attributes).get("class", "").split()
    return f"{tag}.{classes[0]}" if classes else tag


@lru_cache(maxsize=4096)
def block_slot(tag: str, attributes: str) -> str:
    """As `slot_of`, with the id or any other class that may say what a bare value in it is."""
    slot = slot_of(tag, attributes)
    if tag not in ("div", "p", "td", "li") or not _NAMES_A_VALUE.search(attributes):
        return slot
    values = attributes_of(attributes)
    names = (*values.get("class", "").split()[1:], values.get("id", ""))
    return ".".join((slot, *filter(_NAMES_A_VALUE.search, names)))


def find_cards(regions: list[Region]) -> tuple[tuple[int, int], ...]:
    """The ranges of the small elements that have a sibling of their own kind."""
    small = [
        (region, (region.parent, slot_of(region.tag, region.attributes)))
        for region in regions
        if 1 < region.end - region.start <= _LARGEST_CARD and region.tag not in _LISTS
    ]
    kinds = Counter(kind for _, kind in small)
    return tuple((region.start, region.end) for region, kind in small if kinds[kind] > 1)


def find_numbered(regions: list[Region]) -> tuple[tuple[tuple[int, int], ...], ...]:
    lists: dict[Region, list[int]] = defaultdict(list)
    for region in regions:
        if region.tag == "li" and region.parent and region.parent.tag == "ol":
            lists[region.parent].append(region.start)
    return tuple(
        tuple(zip(starts, _numbers(region, len(starts)), strict=False))
        for region, starts in lists.items()
        if len(starts) > 1 and not _NO_NUMBERS.search(region.attributes)
    )


def _numbers(region: Region, length: int) -> Iterator[int]:
    values = attributes_of(region.attributes)
    first, step = (length, -1) if "reversed" in values else (1, 1)
    start = values.get("start", "")
    return count(int(start) if re.fullmatch(r"\d{1,9}", start) else first, step)
