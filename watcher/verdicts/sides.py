"""Taking some of the old and new blocks out of a page's edits."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from watcher.records import Block, BlockKind, Edit
from watcher.verdicts.sitewide import MIN_PAGES


class Side(NamedTuple):
    """The block that one edit took away, or the one that it brought."""

    position: int
    """Of the edit, among the page's edits."""
    came: bool
    block: Block


def sides_of(edits: Sequence[Edit], *, came: bool) -> Iterator[Side]:
    """In the order of the page, without its facts, title and other fields."""
    for position, edit in enumerate(edits):
        block = edit.new if came else edit.old
        if block and block.kind not in (BlockKind.FIELD, BlockKind.FACT):
            yield Side(position, came, block)


def every_side(edits: Sequence[Edit]) -> list[Side]:
    return [*sides_of(edits, came=False), *sides_of(edits, came=True)]


def is_field(edit: Edit) -> bool:
    return bool(edit.new and edit.new.kind is BlockKind.FIELD)


def both_sides(position: int, edit: Edit) -> list[Side]:
    pairs = (False, edit.old), (True, edit.new)
    return [Side(position, came, block) for came, block in pairs if block]


def common_texts(pages: Iterable[Iterable[Side]]) -> set[str]:
    """Those that came or went on many pages."""
    pages_with = Counter(text for sides in pages for text in {side.block.text for side in sides})
    return {text for text, pages in pages_with.items() if pages >= MIN_PAGES}


def split_edits(edits: Sequence[Edit], chosen: Container[Side]) -> tuple[list[Edit], list[Edit]]:
    """The edits of the chosen sides, and those of the others."""
    taken: list[Edit] = []
    left: list[Edit] = []
    for position, edit in enumerate(edits):
        old, new = (
            block if block and Side(position, came, block) in chosen else None
            for came, block in ((False, edit.old), (True, edit.new))
        )
        rest = replace(edit, old=None if old else edit.old, new=None if new else edit.new)
        taken += [replace(edit, old=old, new=new)] if old or new else []
        left += [rest] if rest.old or rest.new else []
    return taken, left
