"""The verdict on a target: `compare` and `advance` for each of the run's checks."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from watcher.diff.values import confidence, diff_values
from watcher.records import (
    NOT_REACHED,
    Category,
    Change,
    ChangeEvent,
    FetchResult,
    Outcome,
    Page,
    PageState,
    PageStatus,
    TargetReport,
)
from watcher.verdicts import changes
from watcher.verdicts.advance import Verdict, advance, checks_in_a_row, evidence_of, unread
from watcher.verdicts.compare import CaptureComparison, compare
from watcher.verdicts.loader import Value
from watcher.verdicts.policy import Policy, WatchedValue
from watcher.verdicts.value_noise import steady_in_value

SCHEMA = "watcher/change-event/v1"
MAX_VALUE_CHARACTERS = 100_000


@dataclass(frozen=True)
class TargetVerdict:
    target: WatchedValue
    verdict: Verdict
    changes: list[Change]
    report: TargetReport
    value: Value | None
    """What the run last read."""


def asks_alike(page: Page, target: WatchedValue) -> bool:
    """Whether the page's reference answers the same question, if with other headers."""
    is_same = page.reference is not None and page.reference.request == target.request
    return is_same or page.state.payload == target.payload


def with_absence(page: Page, result: FetchResult, url: str) -> Page:
    """Remember that a page which the user named is not published yet."""
    if result.outcome is not Outcome.GONE or page.reference:
        return page
    return replace(page, state=structs.replace(page.state, awaited_url=url))


def judge_target(
    page: Page, results: Sequence[FetchResult], policy: Policy, run: int, now: str, *, resets: bool
) -> TargetVerdict:
    assert policy.target
    target, found, steps = policy.target, list[Change](), list[Verdict]()
    made = [each for each in results if each.outcome not in (Outcome.NOT_REACHED, Outcome.DROPPED)]
    value, failure = None, None
    for result in made:
        if result.capture is None:
            failure, page = result.why_unread, with_absence(page, result, target.url)
            continue
        before = page.reference if asks_alike(page, target) and not result.is_baseline else None
        steady = steady_in_value(before, result.capture, policy, page.state)
        evidence = replace(evidence_of(page), steady=steady)
        comparison = compare(before, result.capture, policy, evidence)
        if failure := comparison.failure:
            continue
        if resets and not steps:
            comparison = replace(comparison, before=None)
        assert comparison.values
        checks, value = checks_in_a_row(page, comparison, policy), comparison.values[1]
        step = advance(page, comparison, policy, run)
        state = _counted(step.page.state, comparison, result, target, run)
        state = structs.replace(state, candidate_since=now) if checks == 1 else state
        has_appeared = (
            page.state.awaited_url == target.url and value.text is not None and not resets
        )
        if has_appeared:
            comparison = replace(comparison, values=(replace(value, text=None, exact=None), value))
        if step.edits or has_appeared:
            event = _event(comparison, policy, state, max(checks, 1), now)
            found.append(replace(changes.value_changed(comparison, policy), event=event))
            state = structs.replace(state, changed_at=now)
        elif comparison.before is None:
            # The run that takes the baseline tells nothing.
            policy = replace(policy, stability_checks=math.inf)
        page = replace(step.page, state=state)
        steps.append(step)

    is_baseline = any(step.page.status is PageStatus.BASELINE for step in steps)
    if steps:
        verdict = _merged(page, steps, has_changed=bool(found), is_baseline=is_baseline)
    elif failure:
        is_waiting = page.reference is None and made[-1].outcome is Outcome.GONE
        verdict = replace(unread(page, PageStatus.FAILED, run, failure), is_waiting=is_waiting)
    else:
        verdict = unread(
            page, PageStatus.UNVERIFIED, run, results[-1].why_unread if results else NOT_REACHED
        )
    report = TargetReport(
        id=target.id,
        label=target.label,
        url=target.url,
        checks=len(made),
        baseline=is_baseline and not found,
        changed=bool(found),
        candidate=_shortened(value.text) if value and page.state.checks else None,
        candidate_count=page.state.checks,
        not_modified=sum(each.not_modified for each in made),
        error=failure.reason if failure else None,
    )
    return TargetVerdict(target, verdict, found, report, value)


def _counted(
    state: PageState,
    comparison: CaptureComparison,
    result: FetchResult,
    target: WatchedValue,
    run: int,
) -> PageState:
    has_matched = any(each and each.text is not None for each in comparison.values or ())
    return structs.replace(
        state,
        awaited_url="",
        payload=target.payload,
        matched_by=target.selection.selector if has_matched else state.matched_by,
        checks_made=state.checks_made + 1,
        built_from=result.built_from,
        needs_browser=result.needs_browser,
        full_run=state.full_run if result.not_modified else run,
    )


def _merged(page: Page, steps: list[Verdict], *, has_changed: bool, is_baseline: bool) -> Verdict:
    held = [each for step in steps for each in step.held]
    if has_changed:
        page = replace(page, status=PageStatus.CHANGED, category=Category.BODY)
    elif is_baseline:
        page = replace(page, status=PageStatus.BASELINE)
    elif held and not page.state.checks:
        page = replace(page, status=PageStatus.SUPPRESSED)
    return Verdict(page, held=held, checks=tuple(each for step in steps for each in step.checks))


def _event(
    comparison: CaptureComparison, policy: Policy, state: PageState, checks: int, now: str
) -> ChangeEvent:
    assert policy.target
    target, (old, new) = policy.target, comparison.plain_values or changes.shown_values(comparison)
    diff = diff_values(old.text, new.text)
    factors = confidence(old.text, new.text, diff, checks)
    is_cut = max(len(old.text or ""), len(new.text or "")) > MAX_VALUE_CHARACTERS
    return {
        "topic": target.topic,
        "schema": SCHEMA,
        "timestamp": now,
        "url": target.url,
        "watcherId": target.id,
        "label": target.label,
        "changeType": "created"
        if old.text is None
        else "removed"
        if new.text is None
        else "updated",
        "oldValue": _shortened(old.text),
        "newValue": _shortened(new.text),
        "confidence": factors.score,
        "diff": {
            "similarity": diff.similarity,
            "addedLines": diff.added_lines,
            "removedLines": diff.removed_lines,
            "unifiedDiff": diff.unified_diff,
            "changedCharacters": diff.changed_characters,
            "truncated": diff.truncated or is_cut,
        },
        "meta": {
            "checkCount": state.checks_made,
            "confirmations": checks,
            "requiredConfirmations": int(policy.stability_checks),
            "hashBefore": _hash(old),
            "hashAfter": _hash(new),
            "selectorType": target.selection.selector_type,
            "selector": target.selection.selector,
            "mode": target.selection.mode,
            "appliedIgnoreRules": sorted({*old.rules, *new.rules}),
            "candidateFirstSeenAt": state.candidate_since,
            "previousChangeAt": state.changed_at,
            "confidenceFactors": {
                "base": factors.base,
                "stabilityFactor": factors.stability,
                "magnitudeFactor": factors.magnitude,
                "integrityFactor": factors.integrity,
            },
        },
    }


def _shortened(text: str | None) -> str | None:
    return text and text[:MAX_VALUE_CHARACTERS]


def _hash(value: Value) -> str | None:
    key = value.key
    return None if key is None else hashlib.sha256(key.encode(errors="replace")).hexdigest()
