"""Blocks that differ between two looks at a page, and the marks that remember them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from msgspec import Struct

from watcher.content.document import Block
from watcher.diff.edits import Edit

RUNS_TO_LAPSE = 3

BlockKey = Callable[[Block], str]


class Mark(Struct, frozen=True):
    """One place in a page whose text is held back."""

    path: tuple[str, ...]
    anchor: str
    accepted: Block | None
    """What the place held when it was last told or baselined."""
    shown: Block | None
    """What the place holds in the reference."""
    steady_runs: int = 0
    latest: str | None = None
    """The key of what the place last held, when the reference stayed behind it."""


@dataclass
class Sifted:
    edits: list[Edit] = field(default_factory=list)
    volatile: list[Edit] = field(default_factory=list)
    lapsed: list[Edit] = field(default_factory=list)
    """From the accepted text to the one that the place has settled on."""
    marks: list[Mark] = field(default_factory=list)
    """For when the first look becomes the reference."""
    marks_if_kept: list[Mark] = field(default_factory=list)
    """For when the reference stays."""


def sift(
    edits: Sequence[Edit], between_looks: Sequence[Edit], marks: Sequence[Mark], key: BlockKey
) -> Sifted:
    """Split the edits from the reference to the first look into the steady and the volatile."""
    sieve = _Sieve(between_looks, marks, key)
    for _, together in groupby(edits, lambda edit: (edit.path, edit.place)):
        for edit in sieve.repaired(list(together)):
            sieve.take(edit)
    return sieve.finish()


class _Sieve:
    def __init__(self, between: Sequence[Edit], marks: Sequence[Mark], key: BlockKey) -> None:
        self._key = key
        self._only_first = {key(edit.old) for edit in between if edit.old}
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
        accepted = mark.accepted if mark else edit.old
        latest = self._optional_key(edit.new) or ""
        steady = 0 if differs else 1 + (mark.steady_runs if mark and mark.latest == latest else 0)
        if steady < RUNS_TO_LAPSE:
            self._result.volatile.append(edit)
        self._settle(Mark(edit.path, edit.anchor, accepted, edit.new, steady))
        self._result.marks_if_kept.append(
            Mark(edit.path, edit.anchor, accepted, edit.old, steady, latest)
        )

    def _covers(self, mark: Mark, edit: Edit) -> bool:
        if mark.shown is not None:
            return edit.old is not None and self._key(edit.old) == self._key(mark.shown)
        if edit.old is not None or edit.new is None or edit.anchor != mark.anchor:
            return False
        return mark.accepted is None or mark.accepted.slot == edit.new.slot

    def finish(self) -> Sifted:
        """The places that no edit touched have held their text for one more run."""
        for mark in self._waiting:
            restless = mark.shown is not None and self._key(mark.shown) in self._only_first
            steady = 0 if restless else 1 + (mark.steady_runs if mark.latest is None else 0)
            aged = Mark(mark.path, mark.anchor, mark.accepted, mark.shown, steady)
            self._result.marks_if_kept.append(aged)
            self._settle(aged)
            if steady < RUNS_TO_LAPSE and (owed := self._owed(aged)):
                self._result.volatile.append(owed)
        return self._result

    def _settle(self, mark: Mark) -> None:
        """Keep the mark, or let it lapse."""
        if mark.steady_runs < RUNS_TO_LAPSE:
            self._result.marks.append(mark)
        elif owed := self._owed(mark):
            self._result.lapsed.append(owed)

    def _owed(self, mark: Mark) -> Edit | None:
        """What has not been told of the place."""
        if self._optional_key(mark.accepted) == self._optional_key(mark.shown):
            return None
        return Edit(mark.path, mark.accepted, mark.shown, anchor=mark.anchor)

    def _optional_key(self, block: Block | None) -> str | None:
        return self._key(block) if block else None
