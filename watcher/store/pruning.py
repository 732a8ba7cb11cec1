"""Dropping old bodies. The versions stay, with their hashes, so that proofs still hold."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from watcher.store import captures
from watcher.store.database import Store

_PRUNABLE = """
SELECT id, capture, body_hash FROM (
    SELECT v.id, capture, body_hash, reference, candidate, replaced_seen_at,
        row_number() OVER (PARTITION BY page ORDER BY v.id DESC) AS age
    FROM versions v JOIN page_states p ON p.id = page WHERE v.watch = :watch
) WHERE age > :keep AND replaced_seen_at < :before
    AND capture NOT NULL AND capture IS NOT reference AND capture IS NOT candidate
"""


def prunable(store: Store, watch_id: str, keep: int, before: str) -> list[tuple[int, int, str]]:
    """The id, capture and hash of each version past a page's `keep` newest and gone by `before`."""
    return store.execute(_PRUNABLE, {"watch": watch_id, "keep": keep, "before": before}).fetchall()


def prune(store: Store, watch_id: str, keep: int, before: str, now: str) -> int:
    with store.transaction():
        dropped = prunable(store, watch_id, keep, before)
        store.execute_many(
            "UPDATE versions SET capture = NULL, pruned_at = ? WHERE id = ?",
            ((now, version) for version, _, _ in dropped),
        )
        # Targets that share a fetch share its capture.
        needed = store.execute(
            "SELECT capture FROM versions WHERE watch = :watch"
            " UNION SELECT reference FROM page_states WHERE watch = :watch"
            " UNION SELECT candidate FROM page_states WHERE watch = :watch",
            {"watch": watch_id},
        )
        unneeded = {(capture,) for _, capture, _ in dropped}.difference(needed)
        store.execute_many("DELETE FROM captures WHERE id = ?", unneeded)
        captures.drop_unused_bodies(store, {body_hash for _, _, body_hash in dropped})
    return len(dropped)


def give_back_space(store: Store) -> None:
    """If the store is busy or the disk is full, later runs reuse the space instead."""
    with suppress(sqlite3.OperationalError):
        store.execute("VACUUM")
