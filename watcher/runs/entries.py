"""The entry for each kind of change to a page."""

from __future__ import annotations

import msgspec

from watcher.content.document import BlockKind
from watcher.diff.describe import describe, opening
from watcher.diff.sitewide import SharedEdits
from watcher.model import Change, ChangeKind
from watcher.runs.comparisons import Comparison
from watcher.runs.reader import Reader
from watcher.store.captures import Capture
from watcher.store.pages import Page


def added(reader: Reader, capture: Capture, template: set[str], *, backfill: bool) -> Change:
    """`template` is text that says nothing about this page in particular."""
    document = reader.document(capture)
    own = [b for b in document.blocks if b.kind is BlockKind.HEADING or b.text not in template]
    return Change(
        kind=ChangeKind.ADDED,
        url=capture.url,
        title=document.title or document.h1,
        after_hash=capture.body_hash,
        backfill=backfill,
        sections=opening(msgspec.structs.replace(document, blocks=own), reader.rules)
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
    )
