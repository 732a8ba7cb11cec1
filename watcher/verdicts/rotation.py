"""Teasers that a page's history shows to rotate.

A box of notices also changes at every run. But a notice does not come back once it has gone, so
frequent change alone proves nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from zlib import crc32

from msgspec import structs

from watcher.noise.phrases import (
    NOTICE_WORDS,
    announces,
    is_notice_heading,
    looks_like_notice,
    word_count,
)
from watcher.noise.rules import Rules
from watcher.records import Block, BlockKind, Edit, PageState, TeaserBox
from watcher.verdicts.advance import Verdict
from watcher.verdicts.returned_items import PageEdits, with_edits_held

ROTATION = "rotation"

_RUNS = 4
_RUNS_WITH_EDITS = 3
_MOST_LINKS = 60
_MOST_BOXES = 8
_VALUE = re.compile(r"[^:]{1,30}: ?\S.{0,30}|\D{0,30}\d[\d.,]*\D{0,30}")


def hold_rotation(
    verdicts: MutableMapping[str, Verdict], edits: PageEdits, run: int, rules: Rules
) -> None:
    """Takes rotation out of the pages' edits, and notes in each page what its teasers did."""
    keys, pages_with = [], Counter[int]()
    for key, own in edits.items() if rules.on(ROTATION) else ():
        if boxes := _edits_by_box(own):
            keys.append(key)
            pages_with.update(_links(edit.new for box in boxes.values() for edit in box))
    for key in keys:
        own = edits[key]
        state, rotating = _advanced(verdicts[key].page.state, _edits_by_box(own), pages_with, run)
        remaining = [edit for edit in own if edit not in rotating]
        verdicts[key] = with_edits_held(verdicts[key], state, edits, remaining, ROTATION, rotating)


def _edits_by_box(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    """A box is known by the heading above it and the element that holds its links."""
    by_place = defaultdict(list)
    for edit in edits:
        if edit.is_beside_main_text:
            by_place[edit.place].append(edit)
    boxes: dict[str, list[Edit]] = defaultdict(list)
    for own in by_place.values():
        blocks = [block for edit in own for block in (edit.old, edit.new) if block]
        if (headline := next(filter(_is_headline, blocks), None)) and not any(map(_is_news, own)):
            heading = "" if headline.level else "".join(own[0].path[-1:])
            if not is_notice_heading(Block(BlockKind.HEADING, heading)):
                boxes[f"{heading} {headline.slot}"] += own
    return boxes


def _is_headline(block: Block) -> bool:
    return bool(block.links) and word_count(block.text) > 2


def _is_news(edit: Edit) -> bool:
    """History alone never silences a table cell, a number, a labelled value or a notice."""
    if edit.old and edit.new and edit.old.links and edit.old.links == edit.new.links:
        return True  # The same entry now says something else.
    return any(
        block.kind is BlockKind.ROW
        or looks_like_notice(block)
        or NOTICE_WORDS.search(block.text)
        or (announces(block.text, 1) if block.links else _VALUE.fullmatch(block.text))
        for block in (edit.old, edit.new)
        if block
    )


def _links(blocks: Iterable[Block | None]) -> set[int]:
    links = (block.links[-1] for block in blocks if block and _is_headline(block))
    return {crc32(link.encode(errors="replace")) for link in links}


def _advanced(
    state: PageState, boxes: Mapping[str, Sequence[Edit]], pages_with: Counter[int], run: int
) -> tuple[PageState, list[Edit]]:
    """The state with this run in its boxes' history, and the edits of the boxes that rotate."""
    known = {box.name: box for box in state.teaser_boxes if box.runs[-1] > run - 2 * _RUNS}
    rotating: list[Edit] = []
    for name, edits in boxes.items():
        box = known.pop(name, None) or TeaserBox(name)
        went, came = _links(edit.old for edit in edits), _links(edit.new for edit in edits)
        has_returned = not (came - went).isdisjoint(box.gone)
        is_elsewhere = bool(went - came) and any(pages_with[link] > 1 for link in came - went)
        known[name] = box = TeaserBox(
            name,
            runs=(*(each for each in box.runs if each > run - _RUNS), run),
            gone=(*box.gone, *sorted(went - came))[-_MOST_LINKS:],
            rotates=box.rotates or has_returned or is_elsewhere,
        )
        if box.rotates and len(box.runs) >= _RUNS_WITH_EDITS:
            rotating += edits
    return structs.replace(state, teaser_boxes=tuple(known.values())[-_MOST_BOXES:]), rotating
