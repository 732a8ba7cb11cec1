"""A page's blocks together with the elements around them: the evidence for labelling chrome."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec import Struct

from watcher.content.document import Block, Document
from watcher.content.inline import attributes_of

IGNORE_SELECTOR = "ignore-selector"

_LARGEST_CARD = 40
_LISTS = frozenset(("ul", "ol", "table", "tbody", "thead", "select", "pre", "p"))


class Region(Struct, eq=False):
    """An element, and the range of blocks that it holds."""

    tag: str
    attributes: str
    parent: Region | None
    start: int
    end: int = 0


@dataclass
class Layout:
    document: Document
    url: str = ""
    regions: list[Region] = field(default_factory=list)
    """In the order in which they open."""
    link_lengths: list[int] = field(default_factory=list)
    """For each block, how many of its characters are in links or buttons."""

    @property
    def blocks(self) -> list[Block]:
        return self.document.blocks


@lru_cache(maxsize=4096)
def slot_of(tag: str, attributes: str) -> str:
    classes = attributes_of(attributes).get("class", "").split()
    return f"{tag}.{classes[0]}" if classes else tag


def find_cards(regions: list[Region]) -> list[tuple[int, int]]:
    """The ranges of the small elements that have a sibling of their own kind."""
    small = [
        (region, (region.parent, slot_of(region.tag, region.attributes)))
        for region in regions
        if 1 < region.end - region.start <= _LARGEST_CARD and region.tag not in _LISTS
    ]
    kinds = Counter(kind for _, kind in small)
    return [(region.start, region.end) for region, kind in small if kinds[kind] > 1]
