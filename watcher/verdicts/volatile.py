"""Blocks that differ between fetches of a page in one run, and the marks that remember them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from zlib import crc32

from msgspec import structs

from watcher.records import Block, Edit, Mark

FETCHES_TO_TRUST = 12
"""A block that picks one of two texts at random shows the same this often once in 4,096 runs."""
RUNS_TO_TRUST = 3
"""Used in place of those fetches when a run cannot make them."""
RUNS_TO_FORGET = 30
MAX_VARIANTS = 16
_REAL_STEP = 0.05
"""A price that differs between fetches is still told once all of them are this far off."""

BlockKey = Callable[[Block], str]


@dataclass
class Sifted:
    edits: list[Edit] = field(default_factory=list)
    volatile: list[Edit] = field(default_factory=list)
    settled: list[Edit] = field(default_factory=list)
    """Those of `edits` that are in a marked place, from its accepted text to its new one."""
    needs_fetch: bool = False
    """Whether one more fetch could settle a marked place."""
    marks: list[Mark] = field(default_factory=list)
    """For when the first fetch becomes the reference."""
    marks_if_kept: list[Mark] = field(default_factory=list)
    """For when the reference stays."""


def sift(
    edits: Sequence[Edit],
    confirmations: Sequence[Sequence[Edit]],
    marks: Sequence[Mark],
    key: BlockKey,
) -> Sifted:
    """Split the edits from the reference to the first fetch into the steady and the volatile.

    `confirmations` has the edits from the first fetch to each later one.
    """
    sieve = _Sieve(confirmations, marks, key)
    for _, together in groupby(edits, lambda edit: (edit.path, edit.place)):
        for edit in sieve.repaired(list(together)):
            sieve.take(edit)
    return sieve.finish()


def edit_checksum(edit: Edit, key: BlockKey) -> int:
    sides = (key(block) if block else "" for block in (edit.old, edit.new))
    return crc32("\0".join(sides).encode(errors="replace"))


def confirmations_from(marks: Sequence[Mark], key: BlockKey) -> tuple[tuple[Edit, ...], ...]:
    """Confirmation fetches that would lead to the verdict which left these marks.

    A place whose text was not told went back to its accepted text, and all the others agreed.
    """
    untold = tuple(
        Edit(mark.path, mark.shown, mark.accepted, anchor=mark.anchor)
        for mark in marks
        if (mark.shown and key(mark.shown)) != (mark.accepted and key(mark.accepted))
    )
    return (untold, *[()] * FETCHES_TO_TRUST)


class _Sieve:
    def __init__(
        self, confirmations: Sequence[Sequence[Edit]], marks: Sequence[Mark], key: BlockKey
    ) -> None:
        self._key = key
        self._fetches = 1 + len(confirmations)
        self._between = between = [edit for edits in confirmations for edit in edits]
        self._only_first = {key(edit.old): edit.new for edit in between if edit.old}
        self._only_second = {key(edit.new) for edit in between if edit.new}
        self._filled_in_second = {edit.anchor for edit in between if edit.new and not edit.old}
        self._waiting = list(marks)
        self._marked = {key(mark.shown) for mark in marks if mark.shown}
        self._result = Sifted()

    def _old_is_restless(self, edit: Edit) -> bool:
        if edit.old is None:
            return False
        key = self._key(edit.old)
        return key in self._marked or key in self._only_second

    def _new_is_restless(self, edit: Edit) -> bool:
        return edit.new is not None and self._key(edit.new) in self._only_first

    def repaired(self, edits: list[Edit]) -> list[Edit]:
        """Pair each restless block with its successor, so that it takes no real edit with it."""
        while pair := self._mismatched(edits):
            went, came = pair
            edits[went], edits[came] = (
                replace(edits[went], new=edits[came].new),
                replace(edits[came], new=edits[went].new),
            )
            edits = [edit for edit in edits if edit.old or edit.new]
        return edits

    def _mismatched(self, edits: list[Edit]) -> tuple[int, int] | None:
        olds = [self._old_is_restless(edit) for edit in edits]
        news = [self._new_is_restless(edit) for edit in edits]
        went = [i for i, restless in enumerate(olds) if restless and not news[i]]
        came = [i for i, restless in enumerate(news) if restless and not olds[i]]
        if went and came:
            return went[0], came[0]
        lone_olds = {
            (e.old.kind, e.old.slot): i for i, e in enumerate(edits) if e.old and not e.new
        }
        lone_news = {
            (e.new.kind, e.new.slot): i for i, e in enumerate(edits) if e.new and not e.old
        }
        for i in went + came:
            old, new = edits[i].old, edits[i].new
            if old and not new and (old.kind, old.slot) in lone_news:
                return i, lone_news[old.kind, old.slot]
            if new and not old and (new.kind, new.slot) in lone_olds:
                return lone_olds[new.kind, new.slot], i
        return None

    def take(self, edit: Edit) -> None:
        differs = self._new_is_restless(edit) or (
            edit.new is None
            and edit.old is not None
            and (self._key(edit.old) in self._only_second or edit.anchor in self._filled_in_second)
        )
        mark = next((mark for mark in self._waiting if self._covers(mark, edit)), None)
        if mark is None and not differs:
            self._result.edits.append(edit)
            return
        if mark:
            self._waiting.remove(mark)
        else:
            mark = Mark(edit.path, edit.anchor, edit.old, edit.old, flickers=0)
        latest = self._optional_key(edit.new) or ""
        has_stepped = differs and self._has_stepped(mark, edit.new)
        mark = self._aged(mark, edit.new, flickers=differs, is_same=mark.latest == latest)
        mark = structs.replace(mark, path=edit.path, anchor=edit.anchor)
        self._result.marks_if_kept.append(structs.replace(mark, shown=edit.old, latest=latest))
        if not self._settle(mark, replace(edit, old=mark.accepted), is_trusted=has_stepped):
            self._result.volatile.append(edit)

    def _has_stepped(self, mark: Mark, new: Block | None) -> bool:
        """As when 249 becomes 190 and 195 by turns. Prices that it has shown before are no news."""
        was = mark.accepted.fact if mark.accepted else None
        if not was or was.name != "price":
            return False
        shown = [each.new for each in self._between if each.old == new]
        steps = []
        for block in (new, *shown):
            now = block.fact if block and self._checksum(block) not in mark.variants else None
            if not now or now.unit != was.unit or isinstance(now.value, str):
                return False
            steps.append(now.value / float(was.value) - 1)
        return min(steps) >= _REAL_STEP or max(steps) <= -_REAL_STEP

    def _covers(self, mark: Mark, edit: Edit) -> bool:
        if mark.shown is not None:
            return edit.old is not None and self._key(edit.old) == self._key(mark.shown)
        if edit.old is not None or edit.new is None or edit.anchor != mark.anchor:
            return False
        return mark.accepted is None or mark.accepted.slot == edit.new.slot

    def finish(self) -> Sifted:
        """The places that no edit touched have held their text for one more run."""
        for old in self._waiting:
            if old.shown is None:
                flickers = old.anchor in self._filled_in_second
            else:
                flickers = self._key(old.shown) in self._only_first
            mark = self._aged(old, old.shown, flickers=flickers, is_same=old.latest is None)
            self._result.marks_if_kept.append(mark)
            untold = Edit(mark.path, mark.accepted, mark.shown, anchor=mark.anchor)
            if not self._settle(mark, untold) and self._has_untold_text(mark):
                self._result.volatile.append(untold)
        return self._result

    def _aged(self, mark: Mark, shown: Block | None, *, flickers: bool, is_same: bool) -> Mark:
        """The mark one run later."""
        mark = structs.replace(mark, shown=shown, latest=None)
        if not flickers:
            steady = 1 + (mark.steady_runs if is_same else 0)
            since = mark.runs_since_flicker + 1
            return structs.replace(mark, steady_runs=steady, runs_since_flicker=since)
        other = self._only_first.get(self._key(shown)) if shown else None
        seen = (*mark.variants, *map(self._checksum, (mark.accepted, shown, other)))
        return structs.replace(
            mark,
            steady_runs=0,
            flickers=mark.flickers + 1,
            runs_since_flicker=0,
            variants=tuple(dict.fromkeys(seen))[-MAX_VARIANTS:],
        )

    def _settle(self, mark: Mark, untold: Edit, *, is_trusted: bool = False) -> bool:
        """Tell the place's edit if its text can be trusted. Returns whether it was told."""
        if mark.steady_runs and self._has_untold_text(mark):
            may_be_random = mark.flickers > 1 or self._checksum(mark.shown) in mark.variants
            is_confirmed = self._fetches >= (FETCHES_TO_TRUST if may_be_random else 2)
            self._result.needs_fetch |= not is_confirmed
            is_trusted = is_confirmed or mark.steady_runs >= RUNS_TO_TRUST
        if is_trusted:
            self._result.edits.append(untold)
            self._result.settled.append(untold)
            mark = structs.replace(mark, accepted=mark.shown)
        if mark.runs_since_flicker < RUNS_TO_FORGET or self._has_untold_text(mark):
            self._result.marks.append(mark)
        return is_trusted

    def _has_untold_text(self, mark: Mark) -> bool:
        return self._optional_key(mark.accepted) != self._optional_key(mark.shown)

    def _checksum(self, block: Block | None) -> int:
        return crc32((self._optional_key(block) or "").encode(errors="replace"))

    def _optional_key(self, block: Block | None) -> str | None:
        return self._key(block) if block else None
