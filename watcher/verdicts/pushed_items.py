"""An item is new once. It is no news that it is pushed off its list, or that it comes back."""

from collections.abc import Container, Sequence
from dataclasses import replace
from zlib import crc32

from watcher.records import Edit, Item

PUSHED_OFF = "pushed-off-the-end"

MOST_REMEMBERED = 200


def checksum(item: Item) -> int:
    """The text of a linked item may have an age or a counter in it."""
    words = f"{item.title} {item.url}" if item.url else item.text
    return crc32(words.encode(errors="replace"))


def without_pushed_off(edits: Sequence[Edit]) -> tuple[list[Edit], list[Edit], tuple[int, ...]]:
    """The edits that remain, those that are held back, and the checksums of the items that left."""
    pushed = dict.fromkeys(x for edit in edits if edit.old for x in edit.items if x.is_pushed_off)
    return (*_without(edits, pushed, "old"), tuple(map(checksum, pushed)))


def without_returned(
    edits: Sequence[Edit], known: Container[int]
) -> tuple[list[Edit], list[Edit], tuple[int, ...]]:
    """The same, for the added items that are `known` to have been pushed off."""
    added = (x for edit in edits if edit.new for x in edit.items if x.kind == "added")
    returned = dict.fromkeys(item for item in added if checksum(item) in known)
    return (*_without(edits, returned, "new"), tuple(map(checksum, returned)))


def _without(
    edits: Sequence[Edit], items: dict[Item, None], side: str
) -> tuple[list[Edit], list[Edit]]:
    if not items:
        return list(edits), []
    lines = {
        (edit.place, line)
        for edit in edits
        for item in edit.items
        if item in items
        for line in item.text.splitlines()
    }
    remaining, held = [], []
    for edit in edits:
        block, own = getattr(edit, side), [item for item in edit.items if item in items]
        rest = replace(edit, items=tuple(item for item in edit.items if item not in items))
        # Of two equal lines, the diff may have taken the one of the next item.
        is_lent = block and not edit.items and (edit.place, block.text) in lines
        if is_lent or any(not item.shares_a_line for item in own):
            is_old = side == "old"
            held.append(replace(edit, new=None) if is_old else replace(edit, old=None))
            rest = replace(rest, old=None) if is_old else replace(rest, new=None)
        if rest.old or rest.new:
            remaining.append(rest)
    return remaining, held
