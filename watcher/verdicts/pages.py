"""The verdicts on the pages that one run read: listings, `compare`, `advance`, site-wide edits."""

from collections.abc import Mapping, MutableMapping, MutableSequence
from dataclasses import dataclass, replace
from sys import intern

from watcher.records import Capture, Edit, HeldBack, Page, PageStatus
from watcher.utils import LazyMapping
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

    verdicts: MutableMapping[str, Verdict]
    """Without their edits, which on a large site do not all fit in memory."""
    edits: Edits
    """Those to tell of each page, apart from the shared ones."""
    compared: Mapping[str, Capture]
    """What each was compared with, unless it is a baseline."""
    shared: list[SharedEdits[str]]
    signatures: set[str]
    """Of the site-wide edits, to know them again on a page that is read later."""
    redesign: Redesign | None


def judge_pages(
    reads: MutableSequence[PageRead], policy: Policy, run: int, told: Mapping[str, int]
) -> PageVerdicts:
    """For a run or its replay. `told` has the run in which each site-wide edit was told.

    A read of a page that is back in a known language is replaced by one in that language.
    """
    places, left = _in_their_languages(reads, policy)
    pages = LazyMapping(places, lambda key: reads[places[key]].page)
    now = LazyMapping(places, lambda key: reads[places[key]].capture)
    pushed, only_pushed = pushed_between_pages(reads, policy)

    def comparison_of(read: PageRead) -> CaptureComparison:
        page, capture, evidence = read
        if page.key in pushed:
            evidence = replace(evidence, explained={PUSHED: tuple(pushed[page.key])})
        comparison = compare(page.live_reference, capture, policy, evidence)
        if comparison.before and page.key in left:
            return after_return(comparison, left[page.key], policy.loader)
        return comparison

    listed = {key: comparison_of(reads[place]) for key, place in places.items() if key in pushed}
    listed |= waiting_for_listing(listed, pages, policy)
    verdicts = policy.loader.page_mapping(Verdict, len(reads))
    compared = policy.loader.page_mapping(Capture, len(reads))
    edits = policy.loader.mapping(list[Edit])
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

    captures = LazyMapping(edits, lambda key: (compared[key], now[key]))
    returned = {key: (was.reference, now[key]) for key, was in left.items() if was.reference}
    read_runs = LazyMapping(edits, lambda key: pages[key].state.read_run)
    folded = fold(edits, captures, policy, told, read_runs, returned)
    grouping, redesign = folded.grouping, folded.redesign
    in_shared = {key for each in grouping.shared for key in each.pages}
    in_shared.update(redesign.pages if redesign else ())
    for key in edits:
        verdict = _folded(was := verdicts[key], grouping, is_shared=key in in_shared)
        if translated := folded.translated.get(key):
            held = held_back(KNOWN_LANGUAGE, translated) if folded.is_known else []
            page = with_translation(verdict.page, pages[key])
            verdict = replace(verdict, page=page, held=[*verdict.held, *held])
        if verdict.page.state.translations:
            verdict = replace(verdict, page=with_told_figures(verdict.page, edits[key]))
        if verdict is not was:
            verdicts[key] = verdict
    return PageVerdicts(
        verdicts, grouping.own, compared, grouping.shared, grouping.signatures, redesign
    )


def _in_their_languages(
    reads: MutableSequence[PageRead], policy: Policy
) -> tuple[dict[str, int], dict[str, Page]]:
    """Returns, by key, each read's place, and each page as it was if it has left a language."""
    places, left = {}, {}
    for place, read in enumerate(reads):
        places[intern(read.page.key)] = place
        if (other := read.in_its_language(policy)) is not read:
            reads[place], left[read.page.key] = other, read.page
    return places, left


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
                rules.on(ALREADY_TOLD) and half in told and told[half] > read_runs.get(key, 0)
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
    if is_told and not repeated and page.key not in grouping.menus:
        return verdict
    return replace(
        verdict,
        page=page if is_told else replace(page, status=PageStatus.SUPPRESSED),
        held=(*verdict.held, *repeated),
    ).explaining(TEMPLATE_MENU, grouping.menus.get(page.key, ()))
