"""Holds back the items that come back to a list, or reach another, after they were pushed off."""

from collections.abc import MutableMapping, Sequence
from dataclasses import replace

from msgspec import structs

from watcher.noise.rules import Rules
from watcher.records import Edit, PageState, PageStatus
from watcher.verdicts.advance import Verdict
from watcher.verdicts.pushed_items import PUSHED_OFF, without_returned

PageEdits = MutableMapping[str, list[Edit]]


def hold_returned(
    verdicts: MutableMapping[str, Verdict], edits: PageEdits, pushed_off: set[int], rules: Rules
) -> None:
    """`pushed_off` has the checksums of the items that any page lost in this run."""
    for key in list(edits) if rules.on(PUSHED_OFF) else ():
        state = verdicts[key].page.state
        known = pushed_off.union(state.pushed_off) if state.pushed_off else pushed_off
        remaining, held, back = without_returned(edits[key], known) if known else ([], [], ())
        if back:
            still_off = tuple(each for each in state.pushed_off if each not in back)
            state = structs.replace(state, pushed_off=still_off)
            verdicts[key] = with_edits_held(
                verdicts[key], state, edits, remaining, PUSHED_OFF, held
            )


def with_edits_held(
    verdict: Verdict,
    state: PageState,
    edits: PageEdits,
    remaining: list[Edit],
    rule: str,
    held: Sequence[Edit],
) -> Verdict:
    """The verdict with its page's new state. `edits` is left with only those that remain."""
    page = replace(verdict.page, state=state)
    if remaining:
        edits[page.key] = remaining
    else:
        del edits[page.key]
        page = replace(page, status=PageStatus.SUPPRESSED)
    return replace(verdict, page=page).explaining(rule, held)
