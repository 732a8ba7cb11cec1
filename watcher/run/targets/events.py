"""The change, with its event, for a target whose value moved."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any

from watcher import clock
from watcher.diff.values import confidence, diff_values, value_section
from watcher.discovery.targets import WatchedValue
from watcher.noise.rules import Rules
from watcher.records import Capture, Category, Change, ChangeKind, Page
from watcher.run.entries import request_note
from watcher.run.targets.reading import Value

SCHEMA = "watcher/change-event/v1"
MAX_VALUE_CHARACTERS = 100_000

_NOTES = {
    "created": "The selector has begun to match.",
    "removed": "The selector no longer matches anything.",
}


def target_change(
    watched: WatchedValue,
    page: Page,
    capture: Capture,
    values: tuple[Value, Value],
    *,
    rules: Rules,
    required: int,
) -> Change:
    """`page` is as it was before the change is accepted."""
    old, new = values
    if old.text == new.text:
        old, new = replace(old, text=old.exact), replace(new, text=new.exact)
    event = _event(watched, page, old, new, required)
    other_request = request_note(page.reference, capture) if page.reference else None
    return Change(
        kind=ChangeKind.CHANGED,
        category=Category.BODY,
        url=watched.url,
        title=watched.label,
        before_hash=page.reference.body_hash if page.reference else None,
        after_hash=capture.body_hash,
        sections=[value_section(watched.label, old.text, new.text, watched.selection, rules)],
        note=" ".join(filter(None, (_NOTES.get(event["changeType"]), other_request))) or None,
        event=event,
    )


def _event(
    watched: WatchedValue, page: Page, old: Value, new: Value, required: int
) -> dict[str, Any]:
    """As schemas/change-event.v1.json describes it."""
    memory, selection = page.memory, watched.selection
    diff = diff_values(old.text, new.text)
    factors = confidence(old.text, new.text, diff, memory.checks)
    is_cut = max(len(old.text or ""), len(new.text or "")) > MAX_VALUE_CHARACTERS
    change_type = "created" if old.text is None else "removed" if new.text is None else "updated"
    return {
        "topic": watched.topic,
        "schema": SCHEMA,
        "timestamp": clock.stamp(),
        "url": watched.url,
        "watcherId": watched.id,
        "label": watched.label,
        "changeType": change_type,
        "oldValue": shortened(old.text),
        "newValue": shortened(new.text),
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
            "checkCount": memory.checks_made,
            "confirmations": memory.checks,
            "requiredConfirmations": required,
            "hashBefore": _hash(old),
            "hashAfter": _hash(new),
            "selectorType": selection.selector_type,
            "selector": selection.selector,
            "mode": selection.mode,
            "appliedIgnoreRules": sorted({*old.rules, *new.rules}),
            "candidateFirstSeenAt": memory.candidate_since,
            "previousChangeAt": memory.changed_at,
            "confidenceFactors": {
                "base": factors.base,
                "stabilityFactor": factors.stability,
                "magnitudeFactor": factors.magnitude,
                "integrityFactor": factors.integrity,
            },
        },
    }


def shortened(text: str | None) -> str | None:
    return text and text[:MAX_VALUE_CHARACTERS]


def _hash(value: Value) -> str | None:
    if value.key is None:
        return None
    return hashlib.sha256(value.key.encode(errors="replace")).hexdigest()
