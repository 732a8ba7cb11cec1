"""Site-wide edits that have been told, so that a page read late does not repeat them."""

from __future__ import annotations

from collections.abc import Iterable

from watcher.store.database import Store


def told(store: Store, watch_id: str) -> dict[str, int]:
    """The run in which each was last told, by signature."""
    rows = store.execute("SELECT signature, run FROM sitewide_edits WHERE watch = ?", [watch_id])
    return dict(rows)


def add(store: Store, watch_id: str, run: int, signatures: Iterable[str]) -> None:
    store.execute_many(
        "INSERT OR REPLACE INTO sitewide_edits VALUES (?, ?, ?)",
        ((watch_id, signature, run) for signature in signatures),
    )
