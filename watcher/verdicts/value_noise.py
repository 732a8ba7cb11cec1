"""Whether two values of a target differ in noise alone, given their times and its history."""

from collections.abc import Sequence

from watcher.diff.facts import changed_facts
from watcher.diff.masked_edits import is_edit, masked_edits, new_spans, with_a_history
from watcher.errors import UnreadableError
from watcher.noise.request_time import REQUEST_TIME
from watcher.noise.rules import NOISE_PATTERN
from watcher.noise.values import differs_in_request_times
from watcher.records import Block, BlockKind, Capture, Edit, FactChange, MaskedEdit, PageState
from watcher.verdicts.loader import Value, capture_times
from watcher.verdicts.pictures import RECOMPRESSED, looks_alike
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
        return None if _has_new_currency(before, after, policy) else "unicode-variant"
    if selection.is_image:
        may_be_alike = old.text and new.text and policy.loader.rules.on(RECOMPRESSED)
        return RECOMPRESSED if may_be_alike and _is_same_look(before, after, policy) else None
    if looks_alike(before, after, selection, policy.loader):
        return RECOMPRESSED
    if overruled_spans(before, after, policy, steady):
        return None
    if old.key == new.key:
        rule = next(iter(new.rules + old.rules), "unicode-variant")
    elif (
        old.key
        and new.key
        and policy.loader.rules.on(REQUEST_TIME)
        and differs_in_request_times(old.key, new.key, times, selection)
    ):
        rule = REQUEST_TIME
    else:
        return None
    # Only the user's own pattern may hide a price.
    facts = () if NOISE_PATTERN in new.rules else value_fact_changes(before, after, policy)
    return None if any(each["name"] == "price" for each in facts) else rule


def _has_new_currency(before: Capture, after: Capture, policy: Policy) -> bool:
    """A JSONPath picks a price without the currency that stands beside it."""
    assert policy.target
    selection = policy.target.selection
    if selection.mode != "json" or before.body_hash == after.body_hash:
        return False
    from watcher.content.selectors.prices import picks_a_price

    return picks_a_price(selection) and bool(value_fact_changes(before, after, policy))


def _is_same_look(before: Capture, after: Capture, policy: Policy) -> bool:
    from watcher.diff.screenshots import is_same_look

    return is_same_look(policy.loader.body(before), policy.loader.body(after))


def value_fact_changes(before: Capture | None, after: Capture, policy: Policy) -> list[FactChange]:
    assert policy.target
    selection, label = policy.target.selection, policy.target.label
    old = policy.loader.value_facts(before, selection, label) if before else ()
    return changed_facts(old, policy.loader.value_facts(after, selection, label))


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
