"""Finds the blocks that differ in what their words do not say, and spells that out."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from msgspec.structs import replace

from watcher.content.html.classes import stable_classes
from watcher.content.html.inline import CELL
from watcher.content.html.states import (
    NO_WORDS,
    State,
    Statement,
    markup_of,
    spelled_out,
    statements,
    with_words,
)
from watcher.diff.alignment import Pair
from watcher.diff.classes import class_states
from watcher.diff.matching import Side
from watcher.noise.expiry import EXPIRED_BADGE, without_badge
from watcher.noise.masks import mask_block, rule_between
from watcher.noise.rules import Rules
from watcher.records import Block, BlockKind, Format, HeldBack

RESTYLED = "restyled"

_WORD = re.compile(r"[^\W_]+")
# A figure that is set flush right moves as it grows, which is no indentation.
_INDENTED = re.compile(r"^([ \t]*+)(?=[^\s\d])", re.M)
_INDENT = re.compile(r"^[ \t]+", re.M)
_SIGNS = re.compile(rf"[^\w{NO_WORDS}]+")
_MANY = 3

Restated = dict[Pair, tuple[Block, Block]]
Looks = tuple[str, str]
"""An icon before and after. A side that lacks it is empty."""


def restate(
    old: Side, new: Side, same: list[Pair], edited: list[Pair], rules: Rules
) -> tuple[Restated, list[HeldBack]]:
    """`same` pairs the blocks whose words agree, and `edited` those that are told anyway."""
    found: Restated = dict(_reindented(old, new, same))
    held = []
    differing = {
        (i, j): states
        for i, j in (*same, *edited)
        if (states := _differing_states(old.blocks[i], new.blocks[j]))
    }
    icons = [pair for pair, states in differing.items() if State.ICON in states]
    renamed = _restyled(old, new, same, icons) if icons and rules.on(RESTYLED) else set()
    is_edited = set(edited)
    for (i, j), states in differing.items():
        was, now = old.blocks[i], new.blocks[j]
        rule = now.chrome or was.chrome
        if rules.on(EXPIRED_BADGE.name) and (rest := without_badge(was)):
            rule = rule or ("" if _differing_states(rest, now) else EXPIRED_BADGE.name)
        if State.ICON in states and renamed.issuperset(_changed_looks(was, now)):
            states = [state for state in states if state is not State.ICON] or states
            rule = rule or (RESTYLED if states == [State.ICON] else "")
        if (i, j) in is_edited:
            # Markdown shows a picture's description already.
            states = [] if rule else [state for state in states if state is not State.PICTURE]
        elif states == [State.PICTURE]:
            rule = rule or _picture_rule(was, now, rules)
        if not states:
            continue
        before, after = spelled_out(was, states), spelled_out(now, states)
        if not rule:
            found[i, j] = before, after
        elif (was.text, was.images) == (now.text, now.images):  # else it is held back already
            held.append(
                HeldBack(rule, before.text, after.text, "" if now.chrome else new.heading(j))
            )
    for (i, j), (went, came) in class_states(old, new, same).items():
        if State.ICON not in differing.get((i, j), ()):
            found.setdefault(
                (i, j), (_with_classes(old.blocks[i], went), _with_classes(new.blocks[j], came))
            )
    return found, held


def _with_classes(block: Block, found: list[Statement]) -> Block:
    return with_words(block, sorted((at, f" (class: {words}) ") for at, words in found))


def _differing_states(was: Block, now: Block) -> list[State]:
    if was.markup == now.markup and was.beside == now.beside:
        return []
    states = []
    for state in State:
        before, after = statements(was, state), statements(now, state)
        if state is State.ICON:
            differs = bool(before or after) and bool(_changed_looks(was, now))
        elif [each.words for each in before] != [each.words for each in after]:
            differs = True
        else:  # The same states may now be those of other controls or cells.
            differs = (
                bool(before) and was.text == now.text and _places(was, state) != _places(now, state)
            )
        # Arrows and signs are disabled at the end of a pager or a slide show.
        if differs and not (state is State.CONTROL and _SIGNS.fullmatch(now.text)):
            states.append(state)
    return states


def _places(block: Block, state: State) -> list[int]:
    if state is State.PICTURE:
        return []
    return [
        at
        for at, sign in enumerate(spelled_out(block, [state]).text.replace(" ", ""))
        if sign in "(^_"
    ]


def _picture_rule(was: Block, now: Block, rules: Rules) -> str:
    """The mask by which the descriptions of the pictures agree, if any."""
    old, new = (
        Block(BlockKind.PARAGRAPH, " ".join(each.words for each in statements(b, State.PICTURE)))
        for b in (was, now)
    )
    if was.text != now.text and (old.text, new.text) == (was.text, now.text):
        return "unicode-variant"  # They are the blocks' text, which was found to agree.
    before, after = mask_block(old, rules), mask_block(new, rules)
    return rule_between(old, new, before, after) if before.key == after.key else ""


def _icons_by_cell(block: Block) -> list[list[str]]:
    starts = [cell.start() for cell in CELL.finditer(markup_of(block))][1:]
    cells: list[list[str]] = [[] for _ in range(len(starts) + 1)]
    for icon in statements(block, State.ICON):
        cells[bisect_left(starts, icon.at)].append(icon.words)
    return cells


def _changed_looks(was: Block, now: Block) -> list[Looks]:
    changed: list[Looks] = []
    for cell in zip_longest(_icons_by_cell(was), _icons_by_cell(now)):
        before, after = map(Counter[str], cell)
        went, came = before - after, after - before
        changed += zip_longest(went.elements(), came.elements(), fillvalue="")
    if was.beside != now.beside and now.kind is not BlockKind.ROW:
        # Empty boxes come and go as spacers, and as places for scripts to fill.
        return [looks for looks in changed if all(looks) and not _is_decorated(*looks)]
    return changed


def _is_decorated(was: str, now: str) -> bool:
    """Whether several classes only came or only went. A state swaps some, or adds one."""
    fewer, more = sorted((set(was.split()), set(now.split())), key=len)
    return fewer <= more and len(more - fewer) > 1


def _restyled(old: Side, new: Side, same: list[Pair], pairs: list[Pair]) -> set[Looks]:
    """The looks that a new style only renamed.

    Each must have gone from the page for one that is new to it. That is also so when every service
    goes down at once, so other names must have changed too.
    """
    counts = Counter(x for i, j in pairs for x in _changed_looks(old.blocks[i], new.blocks[j]))
    before, after = (
        {icon.words for block in side.blocks for icon in statements(block, State.ICON)}
        for side in (old, new)
    )
    renamed: dict[str, str] = {}
    added_or_dropped = set()
    for (was, now), _ in counts.most_common():
        if was in after or now in before:
            continue
        if not (was and now):
            added_or_dropped.add((was, now))
        elif was not in renamed and now not in renamed.values():
            renamed[was] = now
    rewordings = {frozenset(_words(was) ^ _words(now)) for was, now in renamed.items()}
    is_one_rewording = len(renamed) > 1 and len(rewordings) == 1
    changed = set(pairs)
    if _has_new_classes(old, new, [pair for pair in same if pair not in changed]):
        return {*renamed.items(), *added_or_dropped}
    found = set(renamed.items()) if is_one_rewording or len(renamed) >= _MANY else set()
    return found | added_or_dropped if _are_all_of_a_kind(new, [j for _, j in pairs]) else found


def _are_all_of_a_kind(side: Side, indices: list[int]) -> bool:
    """Whether they are many, and leave out none of their like. An icon in a cell is a value."""
    slots = {block.slot for block in side.blocks_at(indices) if block.kind is not BlockKind.ROW}
    alike = sum(block.slot in slots and not block.chrome for block in side.blocks)
    return _MANY <= alike <= len(indices)


def _words(look: str) -> set[str]:
    return set(_WORD.findall(look))


def _has_new_classes(old: Side, new: Side, pairs: list[Pair]) -> bool:
    """Whether the blocks that stayed lost half of their class names, and more than one."""
    before, after = (
        set(stable_classes([name for slot in slots for name in slot.split(".")[1:2]]))
        for slots in ({old.blocks[i].slot for i, _ in pairs}, {b.slot for b in new.blocks})
    )
    return 2 * len(before - after) >= max(len(before), _MANY)


def _reindented(
    old: Side, new: Side, same: list[Pair]
) -> Iterator[tuple[Pair, tuple[Block, Block]]]:
    """Code whose lines are nested otherwise. The width of an indent says nothing."""
    code = [(i, j) for i, j in same if new.blocks[j].kind is old.blocks[i].kind is BlockKind.CODE]
    if all(old.blocks[i].text == new.blocks[j].text for i, j in code):
        return
    # Each line of a text file is a block.
    is_file = new.document.format is Format.TEXT
    for listing in [code] if is_file else ([pair] for pair in code):
        was = _depths([old.blocks[i].text for i, _ in listing])
        now = _depths([new.blocks[j].text for _, j in listing])
        for (i, j), before, after in zip(listing, was, now, strict=True):
            a, b = old.blocks[i], new.blocks[j]
            if before != after and a.text != b.text and not b.chrome:
                yield (i, j), (_with_visible_indents(a), _with_visible_indents(b))


def _depths(texts: list[str]) -> Iterator[list[int]]:
    """For each text, how deep its lines are nested. Lines at the margin may be wrapped anew."""
    widths: list[int] = []
    for text in texts:
        depths = []
        for indent in _INDENTED.findall(text):
            width = len(indent.expandtabs())
            widths = [*(outer for outer in widths if outer < width), width]
            depths.append(len(widths))
        yield depths if max(depths, default=0) > 1 else []


def _with_visible_indents(block: Block) -> Block:
    text = _INDENT.sub(lambda indent: "·" * len(indent[0].expandtabs()), block.text)
    return replace(block, text=text)
