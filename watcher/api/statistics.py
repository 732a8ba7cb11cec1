"""The figures that a monitoring system asks for."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from watcher.api.health import describe
from watcher.records import ChangeKind, PageStatus, Watch
from watcher.store import tallies, watches
from watcher.store.database import Store, StorePath
from watcher.store.services import Service
from watcher.store.tallies import RunOutcome
from watcher.store.watches import StoredWatch

_SERVICES = (*Service, "notifications")


@dataclass(frozen=True)
class Statistics:
    """Each count has all its keys, so that none is missing while it is 0."""

    watch: Watch
    runs: dict[str, int]
    pages: dict[str, int]
    changes: dict[str, int]
    backlog: dict[str, int]
    last_success: str | None


def statistics(*, db: StorePath = None) -> list[Statistics]:
    with Store(db) as store:
        return [_statistics(store, watch) for watch in watches.every(store)]


def _statistics(store: Store, stored: StoredWatch) -> Statistics:
    watch = describe(store, stored)
    backlog: Counter[str] = Counter()
    for waiting in watch.waiting:
        backlog[waiting["service"]] += waiting["count"]
    return Statistics(
        watch=watch,
        runs=_filled(tallies.runs_by_outcome(store, watch.id), *RunOutcome),
        pages=_filled(tallies.pages_by_status(store, watch.id), *PageStatus),
        changes=_filled(tallies.changes_by_kind(store, watch.id), *ChangeKind),
        backlog=_filled(backlog, *_SERVICES),
        last_success=tallies.last_success(store, watch.id),
    )


def _filled(counts: Counter[str], *keys: str) -> dict[str, int]:
    return dict.fromkeys(map(str, keys), 0) | counts
