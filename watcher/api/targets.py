"""The values that a watch's targets are compared against."""

from __future__ import annotations

from dataclasses import dataclass

from watcher.discovery.targets import WatchedValue, watched_values
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.noise.rules import Rules
from watcher.records import Page, Record
from watcher.run.targets.checks import TargetChecks
from watcher.run.targets.reading import ValueReader
from watcher.store import pages, watches
from watcher.store.database import Store, StorePath


@dataclass(kw_only=True)
class TargetValue(Record):
    id: str
    label: str
    url: str
    topic: str
    selector: str | None
    selector_type: str
    value: str | None = None
    problem: str | None = None
    """Why there is no value."""
    candidate: str | None = None
    candidate_count: int = 0


def target_values(watch_id: str, *, db: StorePath = None) -> list[TargetValue]:
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        settings = watch.settings
        if not settings.targets:
            return []
        reader = DocumentCache(store, watch_id, Rules.from_settings(settings), writes=False)
        stored = [page for page in pages.load(store, watch_id) if page.target]
        found = [
            _value(watched, page, ValueReader(reader, watched.selection))
            for watched, page in TargetChecks(watched_values(settings), stored, 0).pages.items()
        ]
        return reader.redactor.record(found)


def _value(watched: WatchedValue, page: Page, values: ValueReader) -> TargetValue:
    shown = TargetValue(
        id=watched.id,
        label=watched.label,
        url=watched.url,
        topic=watched.topic,
        selector=watched.selection.selector,
        selector_type=watched.selection.selector_type,
    )
    if page.reference is None or page.reference.request != watched.request:
        shown.problem = "(not read yet)"
        return shown
    try:
        shown.value = values.value(page.reference).text
        shown.problem = "(no match)" if shown.value is None else None
        if page.candidate and page.memory.checks:
            shown.candidate = values.value(page.candidate).text
            shown.candidate_count = page.memory.checks
    except UnreadableError as error:
        shown.problem = f"({error})"
    return shown
