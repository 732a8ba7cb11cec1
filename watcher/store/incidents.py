"""What is failing now in each watch, and what has been told of it."""

from collections.abc import Iterable, Mapping

from watcher.records import Incident
from watcher.store.codec import from_row, to_row
from watcher.store.database import Store


def load(store: Store, watch_id: str) -> dict[str, Incident]:
    """By key."""
    rows = store.table("incidents").rows_where("watch = ?", [watch_id])
    return {row["key"]: from_row(Incident, row) for row in rows}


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
        store.table("incidents").delete_where("watch = ?", [watch_id])
        store.table("incidents").insert_all(to_row(each, watch=watch_id) for each in incidents)
