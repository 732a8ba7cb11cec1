"""Comparing two captures, with no network and no store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from watcher.config.parse import parse_settings
from watcher.config.redaction import Redactor
from watcher.diff.describe import describe
from watcher.errors import UnreadableError
from watcher.noise.rules import Rules
from watcher.records import (
    Capture,
    Category,
    Evidence,
    FactChange,
    FieldChange,
    HeldBack,
    ItemChange,
    Record,
    SectionChange,
)
from watcher.urls import start_address
from watcher.verdicts import compare as verdicts
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.policy import Policy


@dataclass(frozen=True)
class Comparison(Record):
    changed: bool
    category: Category | None
    sections: list[SectionChange]
    fields: dict[str, FieldChange]
    suppressed: list[HeldBack]
    items: list[ItemChange] = field(default_factory=list)
    facts: list[FactChange] = field(default_factory=list)


def compare(
    before: bytes | str,
    after: bytes | str,
    url: str = "https://example.invalid/",
    *,
    content_type: str = "",
    settings: Mapping[str, Any] | None = None,
) -> Comparison:
    """What a run would report for one page. Its relative links are resolved against `url`.

    Raises UnreadableError where the run would fail, as on a robot check.
    """
    checked, address = parse_settings(settings or {}), start_address(url)
    # The byte order mark outranks any charset that the text names.
    bodies = [
        b.encode("utf-8-sig", "replace") if isinstance(b, str) else bytes(b)
        for b in (before, after)
    ]
    old, new = (
        Capture(place, place, address, "", sha256(body).hexdigest(), content_type)
        for place, body in enumerate(bodies)
    )
    loader = DocumentLoader(Rules.from_settings(checked), lambda c: bodies[c.id], Redactor(()))
    policy = Policy.of(checked, loader)
    for reference, capture in ((None, old), (old, new)):
        found = verdicts.compare(reference, capture, policy, Evidence())
        if found.failure:
            raise UnreadableError(found.failure.reason)
    told = describe(found.edits)
    return Comparison(changed=bool(found.edits), suppressed=list(found.held), **vars(told))
