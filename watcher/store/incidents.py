"""What is failing now in each watch, and what has been told of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import fields

import msgspec

from watcher.records import Incident
from watcher.store.database import Store

_COLUMNS = [column.name for column in fields(Incident)]


def load(store: Store, watch_id: str) -> dict[str, Incident]:
    """By key."""
    rows = store.db.table("incidents").rows_where("watch = ?", [watch_id])
    return {row["key"]: msgspec.convert(row, Incident, strict=False) for row in rows}


def undelivered(store: Store, watch_id: str) -> dict[str, str | None]:
    """For each receiver that has messages waiting, why its oldest does."""
    sql = "SELECT receiver, problem, min(run) FROM outbox WHERE watch = ? GROUP BY receiver"
    return {receiver: problem for receiver, problem, _ in store.execute(sql, [watch_id])}


def rename_targets(store: Store, watch_id: str, new_ids: Mapping[str, str]) -> None:
    """An edited target has a new id, and keeps its incident."""
    store.execute_many(
        "UPDATE OR REPLACE incidents SET key = ? WHERE watch = ? AND key = ?",
        ((f"target {new}", watch_id, f"target {old}") for old, new in new_ids.items()),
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
