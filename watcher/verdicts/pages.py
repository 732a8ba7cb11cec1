"""The verdicts on the pages that one run read: listings, `compare`, `advance`, site-wide edits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from watcher.diff.serials import without_serial
from watcher.records import BlockKind, Capture, Edit, Evidence, HeldBack, Page, PageStatus
from watcher.verdicts.advance import Verdict, advance, checks_in_a_row
from watcher.verdicts.compare import ALREADY_TOLD, PUSHED, CaptureComparison, compare, held_back
from watcher.verdicts.languages import (
    KNOWN_LANGUAGE,
    after_return,
    in_language_of,
    with_told_figures,
    with_translation,
)
from watcher.verdicts.listings import find_pushed, is_later_page, is_pager, listing_of
from watcher.verdicts.policy import Policy
from watcher.verdicts.pushed_items import PUSHED_OFF, without_returned
from watcher.verdicts.redesigns import Captures, Edits, Folded, Redesign, find_redesign
from watcher.verdicts.rotation import ROTATION, hold_rotation
from watcher.verdicts.sitewide import Grouping, SharedEdits, group_edits

TEMPLATE_MENU = "template-menu"


class PageRead(NamedTuple):
    page: Page
    capture: Capture
    evidence: Evidence

    def in_its_language(self, policy: Policy) -> "PageRead":
        page = in_language_of(self.page, self.capture, policy.loader)
        if page is self.page:
            return self
        evidence = replace(self.evidence, marks=page.state.marks, replaced=(), candidate=None)
        return PageRead(page, self.capture, evidence)


@dataclass(frozen=True)
class PageVerdicts:
    """By the pages' keys."""

    verdicts: dict[str, Verdict]
    """Without their edits, which on a large site do not all fit in memory."""
    edits: Edits
    """Those to tell of each page, apart from the shared ones."""
    compared: dict[str, Capture]
    """What each was compared with, unless it is a baseline."""
    shared: list[SharedEdits[str]]
    signatures: set[str]
    """Of the site-wide edits, to know them again on a page that is read later."""
    redesign: Redesign | None


def judge_pages(
    reads: Sequence[PageRead], policy: Policy, run: int, told: Mapping[str, int]
) -> PageVerdicts:
    """For a run or its replay. `told` has the run in which each site-wide edit was told."""
    left = {read.page.key: read.page for read in reads if read.page.state.translations}
    reads = [read.in_its_language(policy) for read in reads]
    pages = {read.page.key: read.page for read in reads}
    left = {key: was for key, was in left.items() if was is not pages[key]}
    pushed, only_pushed = _listings(reads, policy)

    def comparison_of(read: PageRead) -> CaptureComparison:
        page, capture, evidence = read
        if page.key in pushed:
            evidence = replace(evidence, explained={PUSHED: tuple(pushed[page.key])})
        comparison = compare(page.live_reference, capture, policy, evidence)
        if comparison.before and page.key in left:
            return after_return(comparison, left[page.key], policy.loader)
        return comparison

    listed = {read.page.key: comparison_of(read) for read in reads if read.page.key in pushed}
    listed |= _waiting_for_listing(listed, pages, policy)
    verdicts, compared, edits = {}, {}, policy.loader.mapping(list[Edit])
    pushed_off: set[int] = set()
    for read in reads:
        comparison = listed.get(read.page.key) or comparison_of(read)
        verdict = advance(read.page, comparison, policy, run)
        if verdict.edits:
            edits[read.page.key], verdict = list(verdict.edits), replace(verdict, edits=())
            pushed_off.update(comparison.pushed_off)
        verdicts[read.page.key] = verdict
        if comparison.before:
            compared[read.page.key] = comparison.before
    for key in only_pushed:
        verdicts[key] = replace(verdicts[key], held=[HeldBack(PUSHED, "", "a new last page")])

    _hold_returned(verdicts, edits, pushed_off if policy.loader.rules.on(PUSHED_OFF) else None)
    if policy.loader.rules.on(ROTATION):
        hold_rotation(verdicts, edits, run)

    now = {read.page.key: read.capture for read in reads}
    captures = {key: (compared[key], now[key]) for key in edits}
    returned = {key: (was.reference, now[key]) for key, was in left.items() if was.reference}
    read_runs = {key: pages[key].state.read_run for key in edits}
    folded = fold(edits, captures, policy, told, read_runs, returned)
    grouping, redesign = folded.grouping, folded.redesign
    in_shared = {key for each in grouping.shared for key in each.pages}
    in_shared.update(redesign.pages if redesign else ())
    for key in edits:
        verdict = _folded(verdicts[key], grouping, is_shared=key in in_shared)
        if translated := folded.translated.get(key):
            held = held_back(KNOWN_LANGUAGE, translated) if folded.is_known else []
            page = with_translation(verdict.page, pages[key])
            verdict = replace(verdict, page=page, held=[*verdict.held, *held])
        if verdict.page.state.translations:
            verdict = replace(verdict, page=with_told_figures(verdict.page, edits[key]))
        verdicts[key] = verdict
    return PageVerdicts(
        verdicts, grouping.own, compared, grouping.shared, grouping.signatures, redesign
    )


def fold(
    edits: Edits,
    captures: Captures,
    policy: Policy,
    told: Mapping[str, int],
    read_runs: Mapping[str, int],
    returned: Captures | None = None,
) -> Folded:
    """Tell a redesign once, and so an edit that many pages share, under the shortest key."""
    rules = policy.loader.rules

    def group(some: Edits) -> Grouping[str]:
        return group_edits(
            some,
            policy.loader,
            was_told=lambda key, half: (
                rules.on(ALREADY_TOLD) and told.get(half, 0) > read_runs.get(key, 0)
            ),
            menus_are_chrome=rules.on(TEMPLATE_MENU),
            ever_shared=told,
        )

    ordered = policy.loader.mapping(list[Edit])
    for key in sorted(edits, key=lambda key: (len(key), key)):
        ordered[key] = list(edits[key])
    return find_redesign(ordered, captures, group, policy.loader, returned or {})


def _hold_returned(
    verdicts: dict[str, Verdict],
    edits: MutableMapping[str, list[Edit]],
    pushed_off: set[int] | None,
) -> None:
    """Holds back the items that this page once lost off its end, or that any page just did."""
    if pushed_off is None:
        return
    for key in [key for key in edits if pushed_off or verdicts[key].page.state.pushed_off]:
        page = verdicts[key].page
        known = pushed_off.union(page.state.pushed_off) if page.state.pushed_off else pushed_off
        remaining, held, back = without_returned(edits[key], known)
        if not back:
            continue
        still_off = tuple(each for each in page.state.pushed_off if each not in back)
        page = replace(page, state=structs.replace(page.state, pushed_off=still_off))
        if remaining:
            edits[key] = remaining
        else:
            del edits[key]
            page = replace(page, status=PageStatus.SUPPRESSED)
        verdicts[key] = replace(verdicts[key], page=page).explaining(PUSHED_OFF, held)


def _folded(verdict: Verdict, grouping: Grouping[str], *, is_shared: bool) -> Verdict:
    page = verdict.page
    is_told = is_shared or page.key in grouping.own
    repeated = held_back(ALREADY_TOLD, grouping.already_told.get(page.key, ()))
    return replace(
        verdict,
        page=page if is_told else replace(page, status=PageStatus.SUPPRESSED),
        held=(*verdict.held, *repeated),
    ).explaining(TEMPLATE_MENU, grouping.menus.get(page.key, ()))


def _listings(reads: Sequence[PageRead], policy: Policy) -> tuple[dict[str, list[Edit]], set[str]]:
    """The items that only changed page, and the new pages that have nothing else."""
    pushed: dict[str, list[Edit]] = {}
    only_pushed = set()
    whole = replace(policy, min_change_ratio=0, holds_pushed_off=False)
    for members in _by_listing(reads) if policy.loader.rules.on(PUSHED) else ():
        known = [read for read in members if read.page.live_reference]
        edits = {
            page.key: found
            for page, capture, evidence in known
            if (
                found := compare(
                    page.reference, capture, whole, replace(evidence, candidate=None)
                ).edits
            )
        }
        edited = [read.capture for read in known if read.page.key in edits]
        new = {
            page.key: _own_blocks(capture, edited, policy)
            for page, capture, _ in members
            if edited and not page.live_reference and is_later_page(page.key)
        }
        if len(edits) + len(new) < 2:
            continue
        for key, (remaining, moved) in find_pushed(
            {**edits, **new}, lambda block: policy.loader.block_key(without_serial(block))
        ).items():
            if moved and key in edits:
                pushed[key] = moved
            elif moved and not remaining:
                only_pushed.add(key)
    return pushed, only_pushed


def _by_listing(reads: Sequence[PageRead]) -> Iterator[list[PageRead]]:
    listings = defaultdict(list)
    for read in reads:
        if read.capture != read.page.live_reference or read.evidence.marks:
            listings[listing_of(read.page.key)].append(read)
    return (members for members in listings.values() if len(members) > 1)


def _own_blocks(capture: Capture, siblings: Iterable[Capture], policy: Policy) -> list[Edit]:
    """What a new page of a listing has that the other pages do not."""
    shared = {block.text for each in siblings for block in policy.loader.document(each).blocks}
    return [
        Edit((), None, block)
        for block in policy.loader.document(capture).blocks
        if not (block.chrome or block.text in shared or is_pager(block))
        and (block.kind is not BlockKind.HEADING or block.links)
    ]


def _waiting_for_listing(
    pushed: Mapping[str, CaptureComparison], pages: Mapping[str, Page], policy: Policy
) -> dict[str, CaptureComparison]:
    """While one page of a listing is pending, the others wait, so that a push still shows."""
    waiting = {
        listing_of(key)
        for key, each in pushed.items()
        if 0 < checks_in_a_row(pages[key], each, policy) < policy.stability_checks
    }
    return {
        key: replace(each, keeps_reference=True)
        for key, each in pushed.items()
        if not each.edits and listing_of(key) in waiting
    }
