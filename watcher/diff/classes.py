"""Finds the labels whose state is only in a class, as in `<li class="size sold-out">XL`.

Classes also change with a site's style. A state changes one class of a short label, and the page
is otherwise styled as it was.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from watcher.content.html.inline import CELL
from watcher.content.html.states import Statement, class_names, markup_of
from watcher.diff.alignment import Pair
from watcher.diff.matching import Side
from watcher.noise.phrases import word_count
from watcher.records import Block, BlockKind

_LABEL = re.compile(r"<[a-z][\w-]*+( [^>]*+)?>(?=(?:\s|<(?!/|img|input)[^>]*+>){0,9}+([^<]++))")
# These follow an element's place in its list, the visitor or the calendar.
_PLACE = re.compile(
    r"(?:^|[-_])(?:odd|even|first|last|active|current|selected|today|past|future|new)(?:$|[-_])|\d"
)
# Other classes with a digit are ids, positions or sizes.
_GRADE = re.compile(
    r"((?:.*[-_])?(?:level|status|state|severity|priority|risk|alert|warning|grade|rating|stars?"
    r"|stufe|niveau|nivel|livello)[-_]*)\d\d?"
)
_AVAILABILITY = re.compile(r"disabled|sold|stock|avail")
_MOST_WORDS = 8
_MOST_KINDS = 3


class _Label(NamedTuple):
    at: int
    names: frozenset[str]


def class_states(
    old: Side, new: Side, same: list[Pair]
) -> dict[Pair, tuple[list[Statement], list[Statement]]]:
    """For each such pair of blocks, what to spell out on its two sides."""
    changed = [
        (i, j, was, now)
        for i, j in same
        for was, now in _changed_labels(old.blocks[i], new.blocks[j])
    ]
    if not changed:
        return {}
    kinds = {new.blocks[j].kind for _, j, _, _ in changed}
    stayed = {
        (block.kind, label.names)
        for i, j in same
        if (block := new.blocks[j]).kind in kinds and not block.chrome
        for label, was in _pairs(block, old.blocks[i])
        if was.names == label.names
    }
    states = [each for each in changed if _is_a_state(new.blocks[each[1]], *each[2:], stayed)]
    if len(states) < len(changed) or len({a.names ^ b.names for *_, a, b in states}) > _MOST_KINDS:
        # The page was restyled, so only a class that says so is a state.
        states = [each for each in states if _names_a_state(*each[2:])]
    found: dict[Pair, tuple[list[Statement], list[Statement]]] = defaultdict(lambda: ([], []))
    for i, j, was, now in states:
        for side, label, other in zip(found[i, j], (was, now), (now, was), strict=True):
            if own := label.names - other.names:
                side.append(Statement(label.at, " ".join(sorted(own))))
    return found


def _is_a_state(
    block: Block, was: _Label, now: _Label, stayed: set[tuple[BlockKind, frozenset[str]]]
) -> bool:
    """Its like stay as it was or is. With none, it keeps a class or two and swaps another."""
    went, came, kept = was.names - now.names, now.names - was.names, was.names & now.names
    if max(len(went), len(came)) > 2:
        return False
    if _names_a_state(was, now):
        return True
    if block.kind is not BlockKind.ROW and word_count(block.text) > _MOST_WORDS:
        return False
    has_its_like = any((block.kind, label.names) in stayed for label in (was, now))
    if went and came:
        return has_its_like or 0 < len(kept) <= 2
    return has_its_like and (bool(kept) or block.kind in (BlockKind.ITEM, BlockKind.ROW))


def _names_a_state(was: _Label, now: _Label) -> bool:
    """Availability, or another step on one scale, as from `level-2` to `level-3`."""
    went, came = (
        {grade[1] for grade in map(_GRADE.fullmatch, names) if grade}
        for names in (was.names - now.names, now.names - was.names)
    )
    return bool(went & came) or any(map(_AVAILABILITY.search, was.names ^ now.names))


def _changed_labels(was: Block, now: Block) -> Iterator[tuple[_Label, _Label]]:
    if (was.markup, was.classes) == (now.markup, now.classes) or was.chrome or now.chrome:
        return
    yield from ((a, b) for a, b in _pairs(was, now) if a.names != b.names)


def _pairs(first: Block, second: Block) -> Iterator[tuple[_Label, _Label]]:
    others = _labels(second)
    return ((label, others[key]) for key, label in _labels(first).items() if key in others)


def _labels(block: Block) -> dict[tuple[int, str], _Label]:
    """The block as a whole, and each element in it by its cell and its first words."""
    found = {(-1, ""): (len(markup_of(block)), block.classes.split())}
    cell = 0
    for tag in _LABEL.finditer(block.markup):
        cell += bool(CELL.match(tag[0]))
        _, names = found.setdefault((cell, tag[2].strip()), (tag.end(2), []))
        names += class_names(tag[1] or "").split()
    return {
        key: _Label(at, frozenset(filter(_may_be_a_state, names)))
        for key, (at, names) in found.items()
    }


def _may_be_a_state(name: str) -> bool:
    return not _PLACE.search(name) or bool(_GRADE.fullmatch(name))
