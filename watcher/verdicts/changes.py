"""The change that is recorded for each kind of verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from watcher.diff.describe import describe, opening
from watcher.diff.facts import changed_facts
from watcher.diff.values import value_sections
from watcher.records import (
    BlockKind,
    Capture,
    Category,
    Change,
    ChangeKind,
    Edit,
    Page,
    SectionChange,
)
from watcher.verdicts.compare import CaptureComparison
from watcher.verdicts.indexing import newly_broken
from watcher.verdicts.loader import DocumentLoader, Value, capture_times
from watcher.verdicts.policy import Policy, WatchedValue
from watcher.verdicts.value_noise import overruled_spans, value_fact_changes

_REQUEST = "its headers, proxy or rendering"


class AddedPages:
    def __init__(self, loader: DocumentLoader, home: Capture | None) -> None:
        self._loader, self._home = loader, home

    @cached_property
    def template(self) -> set[str]:
        """What the start page showed says nothing about a new page in particular."""
        blocks = self._loader.document(self._home).blocks if self._home else ()
        return {block.text for block in blocks}

    def change(self, capture: Capture, *, backfill: bool = False) -> Change:
        document, rules = self._loader.document(capture), self._loader.rules
        own = (
            b for b in document.blocks if b.kind is BlockKind.HEADING or b.text not in self.template
        )
        links = [] if backfill or not rules.seo else newly_broken(None, capture)
        return Change(
            kind=ChangeKind.ADDED,
            fields=describe(links).fields,
            url=capture.url,
            title=document.title or document.h1,
            after_hash=capture.body_hash,
            backfill=backfill,
            facts=changed_facts((), [fact for fact in document.facts if not fact.url]),
            sections=opening(structs.replace(document, blocks=list(own)), rules)
            or opening(document, rules),
        )


def vanished(page: Page, to: str | None) -> Change:
    return Change(
        kind=ChangeKind.MOVED if to else ChangeKind.REMOVED,
        url=page.url,
        title=page.title or page.h1 or "",
        before_hash=page.reference.body_hash if page.reference else None,
        to=to,
    )


def start_moved(url: str, to: str) -> Change:
    note = "The start URL now leads out of what is watched; `watcher edit --url` follows it."
    return Change(kind=ChangeKind.MOVED, url=url, to=to, note=note)


def changed(before: Capture, after: Capture, edits: Sequence[Edit], title: str) -> Change:
    description = describe(edits)
    is_same_request = before.request == after.request
    return Change(
        kind=ChangeKind.CHANGED,
        category=description.category,
        url=after.url,
        title=title,
        before_hash=before.body_hash,
        after_hash=after.body_hash,
        fields=description.fields,
        sections=description.sections,
        items=description.items,
        facts=description.facts,
        note=None
        if is_same_request
        else f"The request changed too ({_REQUEST}), which may be the cause.",
    )


def sitewide(before: Capture, pages: Sequence[Capture], edits: Sequence[Edit]) -> Change:
    """`before` and the edits are those of the first page."""
    return replace(
        changed(before, pages[0], edits, ""),
        kind=ChangeKind.SITEWIDE,
        before_hash=None,
        after_hash=None,
        pages=[capture.url for capture in pages],
    )


def all_differ(shown: Change, urls: list[str], others: list[Change], *, is_trial: bool) -> Change:
    urls = [*urls, *(change.url for change in others)]
    sections: list[SectionChange] = [
        {**each, "path": [change.url, *each["path"]]}
        for change in others
        for each in change.sections
    ]
    outcome = "No reference was moved." if is_trial else "A new baseline was taken."
    return replace(
        shown,
        kind=ChangeKind.SITEWIDE if len(urls) > 1 else ChangeKind.CHANGED,
        pages=urls if len(urls) > 1 else [],
        sections=sections + shown.sections,
        note=f"The request changed ({_REQUEST}), and most pages now differ in most of their text. "
        + outcome,
    )


def shown_values(comparison: CaptureComparison) -> tuple[Value, Value]:
    """A JSON string keeps its quotes where only they tell it from a number."""
    assert comparison.values and comparison.values[0]
    old, new = comparison.values[0], comparison.values[1]
    if old.text == new.text:
        return replace(old, text=old.exact), replace(new, text=new.exact)
    return old, new


def _look_changed(
    change: Change, target: WatchedValue, old: str | None, new: str | None, note: str | None
) -> Change:
    section = SectionChange(
        heading=target.label,
        path=[target.label],
        kind="added" if old is None else "removed" if new is None else "edited",
        before=old or "",
        after=new or "",
    )
    note = note or "It looks different. The web app shows it before and after."
    said = {"added": "has appeared", "removed": "is no longer shown", "edited": "looks different"}
    return replace(
        change,
        url=target.url,
        category=Category.BODY,
        headline=f"{' '.join(target.label.split())[:90]} {said[section['kind']]}",
        sections=[section],
        note=" ".join(filter(None, (note, change.note))),
    )


def value_changed(comparison: CaptureComparison, policy: Policy) -> Change:
    assert policy.target
    target, (old, new) = policy.target, shown_values(comparison)
    change = changed(comparison.before or comparison.after, comparison.after, (), target.label)
    began = "The selector has begun to match." if old.text is None else None
    if comparison.before is None:
        change, began = replace(change, before_hash=None), "The page has been published."
    ended = "The selector no longer matches anything." if new.text is None else None
    before, after = comparison.before or comparison.after, comparison.after
    if target.selection.is_image:
        return _look_changed(change, target, old.text, new.text, began or ended)
    told = overruled_spans(before, after, policy, comparison.evidence.steady)
    sections = value_sections(
        target.label,
        old.text,
        new.text,
        target.selection,
        policy.loader.rules,
        capture_times(before, after),
        told,
    )
    # A number that could not be read has not vanished.
    doubt = policy.loader.value_doubt(after, target.selection)
    facts = value_fact_changes(None if old.text is None else comparison.before, after, policy)
    return replace(
        change,
        url=target.url,
        category=Category.BODY,
        sections=sections,
        facts=[each for each in facts if not doubt or each["name"] == "availability"],
        note=" ".join(filter(None, (began, ended, doubt, change.note))) or None,
    )
