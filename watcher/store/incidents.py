"""What is failing now in each watch, and what has been told of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

import msgspec

from watcher.failures import Cause
from watcher.model import Subject
from watcher.store.database import Store


@dataclass(frozen=True, slots=True)
class Incident:
    """One thing that has failed in each of its last `runs` tries."""

    key: str
    subject: Subject
    url: str
    title: str
    cause: Cause
    reason: str
    is_waiting: bool = False
    """It is not there yet, or not there now, which is no failure."""
    runs: int = 1
    last_run: int = 0
    told_run: int | None = None
    has_ended: bool = False
    """It works again, but that has not been told yet."""


_COLUMNS = [column.name for column in fields(Incident)]


def load(store: Store, watch_id: str) -> dict[str, Incident]:
    """By key."""
    rows = store.db.table("incidents").rows_where("watch = ?", [watch_id])
    return {row["key"]: msgspec.convert(row, Incident, strict=False) for row in rows}


def undelivered(store: Store, watch_id: str) -> dict[str, str | None]:
    """For each receiver that has messages waiting, why its oldest does."""
    sql = "SELECT receiver, problem, min(run) FROM outbox WHERE watch = ? GROUP BY receiver"
    return {receiver: problem for receiver, problem, _ in store.execute(sql, [watch_id])}


def rename(store: Store, watch_id: str, new_keys: Mapping[str, str]) -> None:
    store.execute_many(
        "UPDATE OR REPLACE incidents SET key = ? WHERE watch = ? AND key = ?",
        ((new, watch_id, old) for old, new in new_keys.items()),
    )


def save(store: Store, watch_id: str, incidents: Iterable[Incident]) -> None:
    """In place of all that the watch had."""
    with store.transaction():
        store.execute("DELETE FROM incidents WHERE watch = ?", [watch_id])
        store.execute_many(
            f"INSERT INTO incidents (watch, {', '.join(_COLUMNS)})"
            f" VALUES (?{', ?' * len(_COLUMNS)})",
            ([watch_id, *(getattr(each, name) for name in _COLUMNS)] for each in incidents),
        )
