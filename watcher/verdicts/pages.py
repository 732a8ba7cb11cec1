"""The verdicts on the pages that one run read: listings, `compare`, `advance`, site-wide edits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from watcher.records import Capture, Edit, HeldBack, PageStatus
from watcher.verdicts.advance import Verdict, advance
from watcher.verdicts.compare import ALREADY_TOLD, PUSHED, CaptureComparison, compare, held_back
from watcher.verdicts.languages import (
    KNOWN_LANGUAGE,
    after_return,
    with_told_figures,
    with_translation,
)
from watcher.verdicts.listings import pushed_between_pages, waiting_for_listing
from watcher.verdicts.page_read import PageRead
from watcher.verdicts.policy import Policy
from watcher.verdicts.redesigns import Captures, Edits, Folded, Redesign, find_redesign
from watcher.verdicts.returned_items import hold_returned
from watcher.verdicts.rotation import hold_rotation
from watcher.verdicts.sitewide import Grouping, SharedEdits, group_edits

TEMPLATE_MENU = "template-menu"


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
    pushed, only_pushed = pushed_between_pages(reads, policy)

    def comparison_of(read: PageRead) -> CaptureComparison:
        page, capture, evidence = read
        if page.key in pushed:
            evidence = replace(evidence, explained={PUSHED: tuple(pushed[page.key])})
        comparison = compare(page.live_reference, capture, policy, evidence)
        if comparison.before and page.key in left:
            return after_return(comparison, left[page.key], policy.loader)
        return comparison

    listed = {read.page.key: comparison_of(read) for read in reads if read.page.key in pushed}
    listed |= waiting_for_listing(listed, pages, policy)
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
    policy.loader.forget_differences()
    for key in only_pushed:
        verdicts[key] = replace(verdicts[key], held=[HeldBack(PUSHED, "", "a new last page")])

    hold_returned(verdicts, edits, pushed_off, policy.loader.rules)
    hold_rotation(verdicts, edits, run, policy.loader.rules)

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


def _folded(verdict: Verdict, grouping: Grouping[str], *, is_shared: bool) -> Verdict:
    page = verdict.page
    is_told = is_shared or page.key in grouping.own
    repeated = held_back(ALREADY_TOLD, grouping.already_told.get(page.key, ()))
    return replace(
        verdict,
        page=page if is_told else replace(page, status=PageStatus.SUPPRESSED),
        held=(*verdict.held, *repeated),
    ).explaining(TEMPLATE_MENU, grouping.menus.get(page.key, ()))
