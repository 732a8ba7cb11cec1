"""`advance`: what to tell of a comparison, and what to remember."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from msgspec import structs

from watcher.records import (
    Check,
    Edit,
    Evidence,
    Failure,
    HeldBack,
    Page,
    PageState,
    PageStatus,
    Presence,
)
from watcher.verdicts.compare import CaptureComparison, held_back
from watcher.verdicts.held_back_edits import track_held_back
from watcher.verdicts.pictures import is_recompressed
from watcher.verdicts.policy import Policy
from watcher.verdicts.pushed_items import MOST_REMEMBERED
from watcher.verdicts.steady import with_read
from watcher.verdicts.volatile import MAX_VARIANTS, edit_checksum

_NO_EVIDENCE = Evidence()


@dataclass(frozen=True, slots=True)
class Verdict:
    """What one run makes of one page or target."""

    page: Page
    """As it is after the run."""
    edits: Sequence[Edit] = ()
    """Those to tell."""
    held: Sequence[HeldBack] = ()
    checks: tuple[Check, ...] = ()
    """Those that a replay needs. Some of them are new versions."""
    failure: Failure | None = None
    """Why it failed, or why a page that was read may not be the one that is meant."""
    is_waiting: bool = False
    """The failure is only that it is not there yet."""

    def explaining(self, rule: str, edits: Sequence[Edit]) -> Self:
        """Holds edits back after `advance`, and stores them so that a diff holds them back too."""
        if not edits:
            return self
        check = self.checks[0]
        explained = {**check.evidence.explained, rule: tuple(edits)}
        check = replace(check, evidence=replace(check.evidence, explained=explained))
        return replace(self, held=(*self.held, *held_back(rule, edits)), checks=(check,))


def unread(page: Page, status: PageStatus | None, run: int, why: Failure | None = None) -> Verdict:
    """For a page of which the run has no capture to compare."""
    error = why.reason if why else None
    page = replace(page, status=status, status_run=run, error=error, category=None)
    return Verdict(page, failure=why if status is PageStatus.FAILED else None)


def evidence_of(
    page: Page, confirmations: Sequence[Sequence[Edit]] = (), checks: int = 1
) -> Evidence:
    evidence = Evidence(
        marks=page.state.marks,
        confirmations=tuple(map(tuple, confirmations)),
        replaced=page.state.replaced,
        candidate=page.candidate,
        was_pending=bool(page.state.checks),
        checks=checks,
    )
    return _shared(evidence)


def _shared(evidence: Evidence) -> Evidence:
    """Most pages have none, and a large site holds one object for all of them."""
    return _NO_EVIDENCE if evidence == _NO_EVIDENCE else evidence


def checks_in_a_row(page: Page, comparison: CaptureComparison, policy: Policy) -> int:
    """A page may differ in a new way at each check. A target must keep its new value."""
    if not comparison.edits:
        return 0
    goes_on = policy.target is None or comparison.repeats_candidate
    return (page.state.checks if goes_on else 0) + comparison.evidence.checks


def advance(page: Page, comparison: CaptureComparison, policy: Policy, run: int) -> Verdict:
    """Runs, targets and replay all call this."""
    if comparison.failure:
        return unread(page, PageStatus.FAILED, run, comparison.failure)
    after, was = comparison.after, page
    if comparison.before is None:
        state = structs.replace(page.state, marks=(), was_reset=False, checks=0, read_run=run)
        state = structs.replace(state, steady_runs=1, recent_spans=())
        page = _seen(
            replace(page, reference=after, candidate=None), state, PageStatus.BASELINE, run
        )
        check = Check(run, after, is_baseline=True, is_version=True, evidence=_NO_EVIDENCE)
        return Verdict(page, checks=(check,))

    checks = checks_in_a_row(page, comparison, policy)
    is_told = checks >= policy.stability_checks
    is_pending = bool(checks) and not is_told
    state = (
        structs.replace(page.state, checks=checks)
        if is_pending or page.state.checks
        else page.state
    )
    if is_pending or comparison.keeps_reference:
        is_other = comparison.differs or is_recompressed(comparison.held)
        page = replace(page, candidate=after if is_other else None)
        state = structs.replace(state, marks=comparison.marks_if_kept)
    else:
        page = replace(page, reference=after, candidate=None)
        state = with_read(state, comparison.new_spans, is_new_run=state.read_run != run)
        state = structs.replace(state, marks=comparison.marks, read_run=run, checks=0)
        if comparison.pushed_off:
            pushed_off = (*state.pushed_off, *comparison.pushed_off)[-MOST_REMEMBERED:]
            state = structs.replace(state, pushed_off=pushed_off)

    if is_told and not policy.target:
        undoing = (replace(e, old=e.new, new=e.old) for e in comparison.edits[:MAX_VARIANTS])
        checksums = tuple(edit_checksum(edit, policy.loader.block_key) for edit in undoing)
        state = structs.replace(state, replaced=checksums)

    # A page's candidate was kept as a version when it was first seen.
    is_new = not comparison.repeats_candidate if was.candidate else comparison.differs
    is_version = is_told if policy.target else is_new or was.id is None
    state, has_stayed = track_held_back(state, comparison.held, policy.loader.block_key, is_version)
    evidence = replace(comparison.evidence, marks=comparison.marks, replaced=(), candidate=None)
    check = Check(
        run,
        after,
        is_new=is_new,
        is_version=is_version or has_stayed,
        is_held_back=has_stayed and not is_version,
        differs=comparison.differs,
        is_pending=is_pending,
        read_run=was.state.read_run,
        evidence=_shared(evidence),
    )
    is_worth_keeping = (
        after != (was.candidate or was.reference) or checks or was.state.checks or check.is_version
    )
    status = (
        PageStatus.PENDING
        if is_pending
        else PageStatus.CHANGED
        if is_told
        else PageStatus.SUPPRESSED
        if comparison.held
        else PageStatus.UNCHANGED
    )
    return Verdict(
        _seen(page, state, status, run),
        comparison.edits if is_told else (),
        comparison.held,
        (check,) if is_worth_keeping else (),
    )


def _seen(page: Page, state: PageState, status: PageStatus, run: int) -> Page:
    return replace(
        page,
        state=state,
        presence=Presence.LIVE,
        status=status,
        status_run=run,
        error=None,
        category=None,
    )
