"""The stored values of a watch's targets."""

from dataclasses import dataclass

from watcher.discovery.targets import pages_of_targets, watched_values
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.records import Cause, Page, Record
from watcher.store import pages, watches
from watcher.store.database import Store, StorePath
from watcher.verdicts.incidents import incident_key
from watcher.verdicts.policy import WatchedValue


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
    error: str | None = None
    """Why the last check failed. Then `value` is the last one that was read."""
    candidate: str | None = None
    candidate_count: int = 0


def target_values(watch_id: str, *, db: StorePath = None) -> list[TargetValue]:
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        settings = watch.settings
        if not settings.targets:
            return []
        documents = DocumentCache(store, watch_id, settings)
        claimed = pages_of_targets(watched_values(settings), pages.load(store, watch_id))
        found = [_value(watched, page, documents) for watched, page in claimed.items()]
        incidents = watches.incidents(store, watch_id)
        for shown, page in zip(found, claimed.values(), strict=True):
            incident = incidents.get(incident_key(page))
            if incident and not incident.has_ended and incident.cause is not Cause.NO_MATCH:
                shown.error = incident.reason
        return documents.redactor.record(found)


def _value(watched: WatchedValue, page: Page, documents: DocumentCache) -> TargetValue:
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
        shown.value = documents.value(page.reference, watched.selection).text
        shown.problem = "(no match)" if shown.value is None else None
        if page.candidate and page.state.checks:
            shown.candidate = documents.value(page.candidate, watched.selection).text
            shown.candidate_count = page.state.checks
    except UnreadableError as error:
        shown.problem = f"({error})"
    return shown
