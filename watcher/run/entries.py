"""The entry for each kind of change to a page."""

from __future__ import annotations

from dataclasses import replace

import msgspec

from watcher.diff.describe import describe, opening
from watcher.history.documents import DocumentCache
from watcher.records import BlockKind, Capture, Change, ChangeKind, Page
from watcher.run.comparisons import Comparison
from watcher.verdicts.sitewide import SharedEdits


def added(reader: DocumentCache, capture: Capture, template: set[str], *, backfill: bool) -> Change:
    """`template` is text that says nothing about this page in particular."""
    document = reader.document(capture)
    own = [b for b in document.blocks if b.kind is BlockKind.HEADING or b.text not in template]
    return Change(
        kind=ChangeKind.ADDED,
        url=capture.url,
        title=document.title or document.h1,
        after_hash=capture.body_hash,
        backfill=backfill,
        sections=opening(msgspec.structs.replace(document, blocks=tuple(own)), reader.rules)
        or opening(document, reader.rules),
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


def request_note(before: Capture, after: Capture) -> str | None:
    if before.request == after.request:
        return None
    return "The request changed too (its headers, proxy or rendering), which may be the cause."


def all_differ(comparison: Comparison, title: str, urls: list[str], *, is_trial: bool) -> Change:
    """The one entry for a site that answers a new request with other text. It shows one page."""
    outcome = "No reference was moved." if is_trial else "A new baseline was taken."
    return replace(
        changed(comparison, title),
        kind=ChangeKind.SITEWIDE if len(urls) > 1 else ChangeKind.CHANGED,
        pages=urls if len(urls) > 1 else [],
        note="The request changed (its headers, proxy or rendering), and most pages now differ "
        f"in most of their text. {outcome}",
    )


def changed(comparison: Comparison, title: str) -> Change:
    description = describe(comparison.edits)
    return Change(
        kind=ChangeKind.CHANGED,
        category=description.category,
        url=comparison.after.url,
        title=title,
        before_hash=comparison.before.body_hash,
        after_hash=comparison.after.body_hash,
        fields=description.fields,
        sections=description.sections,
        note=request_note(comparison.before, comparison.after),
    )


def sitewide(shared: SharedEdits[Comparison]) -> Change:
    description = describe(shared.edits)
    urls = [comparison.after.url for comparison in shared.pages]
    return Change(
        kind=ChangeKind.SITEWIDE,
        category=description.category,
        url=urls[0],
        fields=description.fields,
        sections=description.sections,
        pages=urls,
        note=request_note(shared.pages[0].before, shared.pages[0].after),
    )
