"""Whether two values of a target differ in noise alone, given their times and its history."""

from collections.abc import Sequence

from watcher.diff.masked_edits import is_edit, masked_edits, new_spans, with_a_history
from watcher.errors import UnreadableError
from watcher.noise.request_time import REQUEST_TIME
from watcher.noise.values import differs_in_request_times
from watcher.records import Block, BlockKind, Capture, Edit, MaskedEdit, PageState
from watcher.verdicts.loader import Value, capture_times
from watcher.verdicts.policy import Policy
from watcher.verdicts.steady import evidence_for, in_evidence, is_date, that_had_held


def noise_between(
    before: Capture | None, after: Capture, policy: Policy, steady: Sequence[int] = ()
) -> str | None:
    """The rule by which the values are the same; None if they differ."""
    assert policy.target and before
    selection, times = policy.target.selection, capture_times(before, after)
    old, new = (policy.loader.value(each, selection) for each in (before, after))
    if old.exact == new.exact:
        return "unicode-variant"
    if overruled_spans(before, after, policy, steady):
        return None
    if old.key == new.key:
        return next(iter(new.rules + old.rules), "unicode-variant")
    if not (old.key and new.key and policy.loader.rules.on(REQUEST_TIME)):
        return None
    return REQUEST_TIME if differs_in_request_times(old.key, new.key, times, selection) else None


def overruled_spans(
    before: Capture | None, after: Capture, policy: Policy, steady: Sequence[int]
) -> set[str]:
    """The masked spans of both values that are content after all."""
    masked = _masked_between(before, after, policy)
    found = in_evidence(masked, steady)
    if before and policy.target and policy.target.selection.mode != "json":
        found += [each for each in masked if is_edit(each, capture_times(before, after))]
    return {span for each in found for span in (each.old, each.new)}


def steady_in_value(
    before: Capture | None, after: Capture, policy: Policy, state: PageState
) -> tuple[int, ...]:
    """Identifiers only. Whoever watches a price has no use for the date beside it."""
    masked = [each for each in _masked_between(before, after, policy) if not is_date(each)]
    return evidence_for(that_had_held(masked, state, None))


def spans_that_came(old: Value, new: Value) -> tuple[str, ...]:
    return () if old.exact == new.exact else with_a_history(new_spans(old.taken, new.taken))


def _masked_between(before: Capture | None, after: Capture, policy: Policy) -> list[MaskedEdit]:
    assert policy.target
    selection = policy.target.selection
    try:
        old, new = (policy.loader.value(each, selection) for each in (before or after, after))
        came = new_spans(old.taken, new.taken) if old.exact != new.exact else set()
    except UnreadableError:  # `compare` reports it.
        return []
    edit = Edit((), None, Block(BlockKind.PARAGRAPH, new.text or ""))
    return list(masked_edits(edit, old.taken, new.taken, came)) if came else []
