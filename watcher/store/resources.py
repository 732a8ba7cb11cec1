"""The frames, pictures, styles and screenshots of captures.

A trigger drops a resource's body along with its last use.
"""

from collections.abc import Iterable, Mapping

from msgspec.structs import astuple

from watcher.records import EMBEDDED, Resource, Role
from watcher.store.codec import compress
from watcher.store.database import Store

COLUMNS = "role, url, final_url, content_type, body_hash, etag, last_modified"


def add(store: Store, watch_id: str, found: Iterable[tuple[int, Resource]]) -> None:
    """Each has its capture's id. Store the bodies in the same transaction."""
    store.execute_many(
        f"INSERT OR IGNORE INTO resources (watch, capture, {COLUMNS}) VALUES (?{', ?' * 8})",
        ((watch_id, capture, *astuple(resource)) for capture, resource in found),
    )


def add_later(
    store: Store, watch_id: str, capture_id: int, found: list[Resource], bodies: Mapping[str, bytes]
) -> None:
    """To a stored capture. `bodies` has, by hash, those that may be new to the store."""
    rows = [(name, len(body), compress(body)) for name, body in bodies.items()]
    with store.transaction():
        store.execute_many("INSERT OR IGNORE INTO bodies (hash, size, zstd) VALUES (?, ?, ?)", rows)
        add(store, watch_id, ((capture_id, each) for each in found))


def embedded_in_version(store: Store, version_id: int) -> list[Resource]:
    """Its frames and main pictures, sorted. A row that was altered is read as it stands."""
    texts = ", ".join(f"CAST({name} AS TEXT)" for name in COLUMNS.split(", ")[1:])
    rows = store.execute(
        f"SELECT role, {texts} FROM resources WHERE role IN (?, ?)"
        " AND capture = (SELECT capture FROM versions WHERE id = ?)",
        [*EMBEDDED, version_id],
    )
    return sorted(Resource(Role(role), *rest) for role, *rest in rows)


def of_capture(store: Store, capture_id: int | None) -> list[Resource]:
    rows = store.execute(f"SELECT {COLUMNS} FROM resources WHERE capture = ?", [capture_id])
    return [Resource(Role(role), *rest) for role, *rest in rows]
