"""Each watch's counts of runs, pages, changes and queued work, for a monitoring system."""

from collections import defaultdict
from dataclasses import dataclass

from watcher.api.health import describe_all
from watcher.records import (
    ChangeKind,
    PageStatus,
    Watch,
)
from watcher.store import listing, watches
from watcher.store.database import Store, StorePath
from watcher.store.runs import RunOutcome
from watcher.store.services import Service


@dataclass(frozen=True)
class Statistics:
    """The counts include the keys whose value is 0."""

    watch: Watch
    runs: dict[str, int]
    pages: dict[str, int]
    changes: dict[str, int]
    backlog: dict[str, int]
    last_success: str | None


def statistics(*, db: StorePath = None) -> list[Statistics]:
    with Store(db) as store:
        every = describe_all(store, watches.every(store))
        outcomes, statuses = listing.runs_by_outcome(store), listing.pages_by_status(store)
        kinds, successes = listing.changes_by_kind(store), listing.last_successes(store)
    no_runs, no_pages, no_changes = _zeros(*RunOutcome), _zeros(*PageStatus), _zeros(*ChangeKind)
    no_backlog = _zeros(*Service, "notifications")
    return [
        Statistics(
            watch=watch,
            runs=no_runs | outcomes[watch.id],
            pages=no_pages | statuses[watch.id],
            changes=no_changes | kinds[watch.id],
            backlog=no_backlog | _backlog(watch),
            last_success=successes.get(watch.id),
        )
        for watch in every
    ]


def _backlog(watch: Watch) -> dict[str, int]:
    backlog: dict[str, int] = defaultdict(int)
    for waiting in watch.waiting:
        backlog[waiting["service"]] += waiting["count"]
    return backlog


def _zeros(*keys: str) -> dict[str, int]:
    return dict.fromkeys(map(str, keys), 0)
