"""Finds the repeated records of a document: rows, list entries, cards and records of data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from watcher.content.html.inline import text_of
from watcher.records import CELL_SEPARATOR, Block, BlockKind, Document

_LONGEST_ITEM = 2000
_MOST_BLOCKS_UNDER_A_HEADING = 8
_LONGEST_LINE = 300
_FEWEST_ALIKE = 3
_LINK = re.compile(r"<a [^>]*href=[^>]*+>((?:[^<]++|<(?!/a>))*+)")


@dataclass(frozen=True, eq=False)
class ItemBlocks:
    """The blocks of one record. Records may nest."""

    indices: range
    blocks: Sequence[Block]
    shape: str
    """Equal for the records of one list."""

    @cached_property
    def lines(self) -> list[str]:
        """The text of each block, or of each cell of a row."""
        first = self.blocks[0]
        texts = first.text.split(CELL_SEPARATOR) if first.kind is BlockKind.ROW else None
        return [text for text in texts or (b.text for b in self.blocks if not b.chrome) if text]


def find_items(document: Document) -> list[ItemBlocks]:
    """In the order in which they start, and the outer one first."""
    blocks = document.blocks
    found = {each: "card" for each in document.cards if document.is_data or _is_card(blocks, *each)}
    if not document.is_data:
        in_cards = {index for start, end in found for index in range(start, end)}
        runs = {
            (start, end): kind
            for (start, end), kind in _headed_runs(blocks)
            if not (start in in_cards and blocks[start].level)
        }
        found = dict(_lines(blocks)) | runs | found
    return [
        ItemBlocks(range(start, end), blocks[start:end], _shape(blocks[start], kind))
        for (start, end), kind in sorted(found.items(), key=lambda each: (each[0][0], -each[0][1]))
        if not all(block.chrome for block in blocks[start:end])
    ]


def _shape(first: Block, kind: str) -> str:
    return f"{kind} {len(first.path)} {first.path[:-1]}" if first.owner else kind


def _is_card(blocks: Sequence[Block], start: int, end: int) -> bool:
    """Not a column or a section that holds a list of its own."""
    own = blocks[start:end]
    levels = Counter(block.level for block in own if block.level)
    headlines = {block.links[0] for block in own if block.links and len(block.text.split()) > 2}
    return (
        sum(len(block.text) for block in own) <= _LONGEST_ITEM
        and not any(b.kind is BlockKind.ROW or (b.level == 1 and not b.links) for b in own)
        and (not levels or levels[min(levels)] == 1)
        and len(headlines) < _FEWEST_ALIKE
    )


def _lines(blocks: Sequence[Block]) -> Iterator[tuple[tuple[int, int], str]]:
    """Records of one block: rows, entries, links, and lines that have several of their class."""
    for slot, group in groupby(enumerate(blocks), lambda each: each[1].slot):
        run = list(group)
        is_repeated = len(run) >= _FEWEST_ALIKE and "." in slot and not slot.startswith("p.")
        for index, block in run:
            if block.kind is BlockKind.ROW:
                if block.text != CELL_SEPARATOR.join(block.header):
                    yield (index, index + 1), f"row {block.header}"
            elif block.kind is BlockKind.ITEM:
                yield (index, index + 1), "entry"
            elif block.kind is BlockKind.PARAGRAPH and any(map(str.isalpha, block.text)):
                is_line = len(block.text) <= _LONGEST_LINE * max(len(block.links), 1)
                if is_line and (is_repeated or _is_mostly_links(block)):
                    yield (index, index + 1), "line"


def _is_mostly_links(block: Block) -> bool:
    return bool(block.links) and sum(map(len, link_texts(block))) > 0.4 * len(block.text)


def link_texts(block: Block) -> list[str]:
    """The words of each of the block's links."""
    return [text_of(inner) for inner in _LINK.findall(block.markup)] if block.links else []


def _headed_runs(blocks: Sequence[Block]) -> Iterator[tuple[tuple[int, int], str]]:
    """Records with no element around them: a linked heading or a term, and what follows it."""

    def is_term(block: Block) -> bool:
        return block.slot.partition(".")[0] == "dt"

    for start, block in enumerate(blocks):
        if is_term(block) or (block.level and block.links):
            end, last = start + 1, min(start + _MOST_BLOCKS_UNDER_A_HEADING, len(blocks))
            while end < last and not (blocks[end].level or blocks[end].chrome):
                if is_term(block) and blocks[end].slot.partition(".")[0] != "dd":
                    break
                end += 1
            yield (start, end), "card"
