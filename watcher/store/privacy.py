"""Which captures are private. A label never changes, and a capture without one is private."""

from __future__ import annotations

from collections.abc import Iterable

from watcher.store.database import Store

_PRIVATE = "captures.private IS NOT 0"


def unlabelled(store: Store, watch_id: str) -> list[tuple[int, int, str, str]]:
    """The id, run, address and request digest of each."""
    return store.execute(
        "SELECT id, run, url, request FROM captures WHERE watch = ? AND private IS NULL", [watch_id]
    ).fetchall()


def save_labels(store: Store, labels: Iterable[tuple[bool, int]]) -> None:
    """Each is whether it is private, and the capture's id."""
    with store.transaction():
        store.execute_many(
            "UPDATE captures SET private = ? WHERE id = ? AND private IS NULL", labels
        )


def is_private(store: Store, capture_id: int | None) -> bool:
    return bool(store.value(f"SELECT {_PRIVATE} FROM captures WHERE id = ?", [capture_id]))


def has_private(store: Store, watch_id: str) -> bool:
    return bool(store.value(f"SELECT 1 FROM captures WHERE watch = ? AND {_PRIVATE}", [watch_id]))
