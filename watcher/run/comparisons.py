"""From the edits on each page to those worth telling, by what the rest of the site shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from watcher.diff.magnitude import change_ratio
from watcher.history.documents import DocumentCache
from watcher.records import BlockKind, Capture, Edit, HeldBack, Mark, Page
from watcher.verdicts.listings import drop_pushed, is_later_page, is_pager, listing_of
from watcher.verdicts.sitewide import Grouping, group_edits
from watcher.verdicts.volatile import sift

VOLATILE = "volatile"
PUSHED = "pushed-to-next-page"
TEMPLATE_MENU = "template-menu"
ALREADY_TOLD = "already-told"
BELOW_RATIO = "min_change_ratio"

_NEVER_SMALL = (BlockKind.FIELD, BlockKind.BYTES)


@dataclass(eq=False, slots=True)
class Comparison:
    page: Page
    before: Capture
    after: Capture
    edits: list[Edit]
    held: list[HeldBack]
    content_differs: bool = False
    keeps_reference: bool = False
    marks: tuple[Mark, ...] = ()
    marks_if_kept: tuple[Mark, ...] = ()
    settles_a_mark: bool = False
    needs_fetch: bool = False
    """Whether one more confirmation fetch could settle a marked place."""

    @property
    def has_pushed(self) -> bool:
        return any(held.rule == PUSHED for held in self.held)

    def hold(self, rule: str, edits: Iterable[Edit]) -> None:
        if more := [held_back(rule, edit) for edit in edits]:
            self.held = self.held + more


def held_back(rule: str, edit: Edit) -> HeldBack:
    before, after = (block.text if block else "" for block in (edit.old, edit.new))
    return HeldBack(rule, before, after, edit.path[-1] if edit.path else "")


def compare_page(
    reader: DocumentCache,
    page: Page,
    before: Capture,
    after: Capture,
    repeats: Sequence[Capture] = (),
) -> Comparison:
    """Compare one page, holding back what differs in its confirmation fetches, the `repeats`."""
    difference = reader.compare(before, after)
    comparison = Comparison(page, before, after, list(difference.edits), list(difference.held))
    if reader.rules.on(VOLATILE) and (page.memory.marks or repeats):
        between = [reader.compare(after, repeat).edits for repeat in repeats]
        sifted = sift(difference.edits, between, page.memory.marks, reader.block_key)
        now_chrome = _now_chrome(reader, after, sifted.settled)
        comparison.edits = [edit for edit in sifted.edits if edit not in now_chrome]
        comparison.hold(VOLATILE, sifted.volatile)
        comparison.marks = tuple(sifted.marks)
        comparison.marks_if_kept = tuple(sifted.marks_if_kept)
        comparison.settles_a_mark = bool(sifted.settled)
        comparison.needs_fetch = sifted.needs_fetch
        if any(between) and not comparison.edits:
            comparison.keeps_reference = not reader.compare(before, repeats[-1]).edits
    comparison.content_differs = bool(comparison.edits)
    return comparison


def _now_chrome(reader: DocumentCache, capture: Capture, settled: list[Edit]) -> list[Edit]:
    """A rule added since a mark was made may have turned its place into chrome."""
    if not settled:
        return []
    blocks = reader.document(capture).blocks
    chrome = {b.text for b in blocks if b.chrome} - {b.text for b in blocks if not b.chrome}
    return [edit for edit in settled if edit.new and edit.new.text in chrome]


def hold_pushed(
    reader: DocumentCache, comparisons: Sequence[Comparison], new_pages: Mapping[str, Capture]
) -> set[str]:
    """Hold back items that only changed page. Returns the new pages that have nothing else."""
    if not reader.rules.on(PUSHED):
        return set()
    listings: dict[str, dict[str, Comparison]] = defaultdict(dict)
    for comparison in comparisons:
        if comparison.edits:
            listings[listing_of(comparison.page.key)][comparison.page.key] = comparison
    overflow: dict[str, dict[str, list[Edit]]] = defaultdict(dict)
    for key, capture in new_pages.items():
        if is_later_page(key) and (siblings := listings.get(listing_of(key))):
            overflow[listing_of(key)][key] = _own_blocks(reader, capture, siblings.values())
    only_pushed = set()
    for listing, members in listings.items():
        edits = {key: member.edits for key, member in members.items()} | overflow[listing]
        sorted_out = drop_pushed(edits, reader.block_key) if len(edits) > 1 else {}
        for key, (remaining, pushed) in sorted_out.items():
            if key in members:
                members[key].edits = remaining
                members[key].hold(PUSHED, pushed)
            elif pushed and not remaining:
                only_pushed.add(key)
    return only_pushed


def _own_blocks(
    reader: DocumentCache, capture: Capture, siblings: Iterable[Comparison]
) -> list[Edit]:
    """What a new page of a listing has that the other pages do not."""
    shared = {block.text for each in siblings for block in reader.document(each.after).blocks}
    return [
        Edit((), None, block)
        for block in reader.document(capture).blocks
        if not (block.chrome or block.text in shared or is_pager(block))
        and (block.kind is not BlockKind.HEADING or block.links)
    ]


def hold_small(reader: DocumentCache, comparison: Comparison, min_ratio: float) -> None:
    """The reference stays, so that small differences are told once they add up."""
    if not min_ratio or not comparison.edits:
        return
    if any(edit.new and edit.new.kind in _NEVER_SMALL for edit in comparison.edits):
        return
    before, after = reader.document(comparison.before), reader.document(comparison.after)
    if change_ratio(comparison.edits, before, after) < min_ratio:
        comparison.hold(BELOW_RATIO, comparison.edits)
        comparison.edits, comparison.keeps_reference = [], True


def hold_as_before(reader: DocumentCache, comparison: Comparison) -> None:
    """What the last run held back is not told merely because a setting has changed since."""
    if not comparison.edits or not _was_let_pass(reader, comparison):
        return
    # A listing that waited for a pending page may have pushed items to one that did not wait.
    comparison.keeps_reference = not comparison.has_pushed
    comparison.hold(PUSHED if comparison.has_pushed else BELOW_RATIO, comparison.edits)
    comparison.edits = []


def _was_let_pass(reader: DocumentCache, comparison: Comparison) -> bool:
    page = comparison.page
    if page.candidate is None or page.memory.checks or comparison.settles_a_mark:
        return False

    def sides(edits: Sequence[Edit]) -> set[tuple[int, str]]:
        return {
            (side, reader.block_key(block))
            for edit in edits
            for side, block in enumerate((edit.old, edit.new))
            if block
        }

    return sides(comparison.edits) <= sides(reader.compare(comparison.before, page.candidate).edits)


def keep_listings_in_step(comparisons: Sequence[Comparison]) -> None:
    """While one page of a listing is pending, the others wait, so that a push still shows."""
    pushed = [each for each in comparisons if each.has_pushed]
    waiting = {listing_of(each.page.key) for each in pushed if each.page.memory.checks}
    for comparison in pushed:
        if not comparison.edits and listing_of(comparison.page.key) in waiting:
            comparison.keeps_reference = True


def group_sitewide(
    reader: DocumentCache, comparisons: Sequence[Comparison], told: Mapping[str, int]
) -> Grouping[Comparison]:
    """Leave each comparison its own edits. `told` has the run of each earlier site-wide edit."""
    skips_told = reader.rules.on(ALREADY_TOLD)
    grouping = group_edits(
        {comparison: comparison.edits for comparison in comparisons},
        reader.block_key,
        was_told=lambda c, half: skips_told and told.get(half, 0) > c.page.memory.read_run,
        menus_are_chrome=reader.rules.on(TEMPLATE_MENU),
        ever_shared=told,
    )
    for comparison in comparisons:
        comparison.edits = grouping.own.get(comparison, [])
        comparison.hold(ALREADY_TOLD, grouping.already_told.get(comparison, ()))
        comparison.hold(TEMPLATE_MENU, grouping.menus.get(comparison, ()))
    return grouping
