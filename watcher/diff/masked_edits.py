"""Edits that a mask took for noise, and that other evidence may show to be content.

A mask sees one side of an edit. Both sides together, the captures' times or the page's history
may overrule it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from watcher.diff.alignment import Pair
from watcher.diff.matching import Side
from watcher.noise.mask_guards import Span
from watcher.noise.mask_rules import MASKS
from watcher.noise.request_time import Times
from watcher.records import Difference, Edit, MaskedEdit

Taken = Sequence[tuple[str, str]]

_OVERRULED = {mask.name: mask for mask in MASKS if mask.is_edit or mask.steady_runs}


def with_masked_edits(
    difference: Difference,
    old: Side,
    new: Side,
    pairs: Iterable[Pair],
    differing: Sequence[tuple[range, range]],
    times: Times | None,
) -> Difference:
    """`pairs` are the blocks that compared equal, and `differing` those that are not the same."""
    went = _taken(old, (i for olds, _ in differing for i in olds))
    came = new_spans(went, _taken(new, (j for _, news in differing for j in news)))
    found: list[MaskedEdit] = []
    for i, j in pairs if came else ():
        was, now = old.blocks[i], new.blocks[j]
        if was.text != now.text and not (was.chrome or now.chrome):
            edit = Edit(new.path(j), was, now, place=-1 - j, positions=(i, j))
            found += masked_edits(edit, old.masked(i).taken, new.masked(j).taken, came)
    kept = tuple(each for each in found if _OVERRULED[each.rule].steady_runs)
    difference = replace(difference, masked=kept, new_spans=with_a_history(came))
    return overruled(difference, [each for each in found if is_edit(each, times)])


def _taken(side: Side, indices: Iterable[int]) -> Taken:
    content = (index for index in indices if not side.blocks[index].chrome)
    return [each for index in content for each in side.masked(index).taken]


def new_spans(old: Taken, new: Taken) -> set[tuple[str, str]]:
    """With their rules. A span that only changed places is not new."""
    return {each for each in new if each[0] in _OVERRULED}.difference(old)


def with_a_history(spans: set[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(span for rule, span in sorted(spans) if _OVERRULED[rule].steady_runs)


def masked_edits(
    edit: Edit, old: Taken, new: Taken, came: set[tuple[str, str]]
) -> Iterator[MaskedEdit]:
    """The spans that were replaced by new ones, in an edit that is nothing but noise."""
    olds, news = ([each for each in side if each[0] in _OVERRULED] for side in (old, new))
    for was, now in zip(olds, news, strict=False):
        if was[0] == now[0] and now in came:
            yield MaskedEdit(now[0], was[1], now[1], edit)


def is_edit(masked: MaskedEdit, times: Times | None) -> bool:
    """Whether its two sides show it to be content."""
    test, now = _OVERRULED[masked.rule].is_edit, masked.edit.new
    if test is None or now is None or now.owner:
        return False
    lead, found, _ = now.text.partition(masked.new)
    return test(Span(masked.old), Span(masked.new, lead[-80:] if found else ""), times)


def steady_runs(masked: MaskedEdit) -> int:
    """For how many runs the old span must have stood, for its edit to be content. 0 for never."""
    return _OVERRULED[masked.rule].steady_runs


def overruled(difference: Difference, masked: Iterable[MaskedEdit]) -> Difference:
    """With these edits told, and no longer held back."""
    told = {each.edit.positions: each.edit for each in masked}
    if not told:
        return difference
    texts = {(e.old.text, e.new.text) for e in told.values() if e.old and e.new}
    edits, waiting = [], sorted(told.values(), key=lambda edit: edit.positions[1] or 0)
    for edit in difference.edits:
        while waiting and (waiting[0].positions[1] or 0) < (edit.positions[1] or 0):
            edits.append(waiting.pop(0))
        edits.append(edit)
    return replace(
        difference,
        edits=(*edits, *waiting),
        held=tuple(each for each in difference.held if (each.before, each.after) not in texts),
        masked=tuple(each for each in difference.masked if each.edit.positions not in told),
    )
