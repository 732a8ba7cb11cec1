"""Counts, taken without reading what is counted."""

from __future__ import annotations

from collections import Counter
from enum import StrEnum

from watcher.store.database import Store


class RunOutcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    CANCELLED = "cancelled"


def runs_by_outcome(store: Store, watch_id: str) -> Counter[str]:
    return _counted(
        store,
        "SELECT CASE WHEN stopped_by = 'cancelled' THEN 'cancelled'"
        " WHEN error NOT NULL THEN 'failed' ELSE 'ok' END, count(*)"
        " FROM runs WHERE watch = ? AND finished_at NOT NULL GROUP BY 1",
        watch_id,
    )


def pages_by_status(store: Store, watch_id: str) -> Counter[str]:
    return _counted(
        store, "SELECT status, count(*) FROM pages WHERE watch = ? GROUP BY 1", watch_id
    )


def changes_by_kind(store: Store, watch_id: str) -> Counter[str]:
    return _counted(
        store, "SELECT kind, count(*) FROM changes WHERE watch = ? GROUP BY 1", watch_id
    )


def _counted(store: Store, sql: str, watch_id: str) -> Counter[str]:
    return Counter(dict(store.execute(sql, [watch_id]).fetchall()))


def last_success(store: Store, watch_id: str) -> str | None:
    """When the last run that did not fail ended."""
    finished_at: str | None = store.value(
        "SELECT finished_at FROM runs WHERE watch = ? AND finished_at NOT NULL AND error IS NULL"
        " AND stopped_by IS NOT 'cancelled' ORDER BY run DESC LIMIT 1",
        [watch_id],
    )
    return finished_at


def extent_of_changes(store: Store, watch_id: str | None) -> tuple[int, int | None]:
    """How many changes one watch has, or all have, and the last cursor."""
    where, parameters = ("watch = ?", [watch_id]) if watch_id else ("1", [])
    sql = f"SELECT count(*), max(cursor) FROM changes WHERE {where}"
    count, last = store.execute(sql, parameters).fetchone()
    return count, last
