"""Which versions still lack their assets, and saving those."""

from collections.abc import Mapping, Sequence

from watcher.records import Resource
from watcher.store import resources
from watcher.store.codec import compress
from watcher.store.database import Store


def lacking(store: Store, watch_id: str, run: int) -> list[int]:
    """The captures of the run's versions, and of the present version of each page that it read.

    The newest come first.
    """
    return store.column(
        "SELECT DISTINCT c.id FROM versions v JOIN captures c ON c.id = v.capture"
        " JOIN page_states p ON p.id = v.page WHERE v.watch = :watch AND assets_at IS NULL"
        " AND (v.run = :run OR json_extract(memory, '$.read_run') = :run"
        "  AND NOT EXISTS (SELECT 1 FROM versions WHERE page = v.page AND id > v.id))"
        " ORDER BY v.run DESC, v.id",
        {"watch": watch_id, "run": run},
    )


def save(
    store: Store,
    watch_id: str,
    capture_id: int,
    found: Sequence[Resource],
    bodies: Mapping[str, bytes],
    complete_at: str | None,
) -> None:
    """`bodies` has, by hash, those that may be new to the store."""
    rows = [(name, len(body), compress(body)) for name, body in bodies.items()]
    with store.transaction():
        store.execute_many("INSERT OR IGNORE INTO bodies (hash, size, zstd) VALUES (?, ?, ?)", rows)
        resources.add(store, watch_id, ((capture_id, each) for each in found))
        store.execute("UPDATE captures SET assets_at = ? WHERE id = ?", [complete_at, capture_id])


def fetched_at(store: Store, capture_id: int) -> str | None:
    """None unless the capture has its assets."""
    at: str | None = store.value("SELECT assets_at FROM captures WHERE id = ?", [capture_id])
    return at
