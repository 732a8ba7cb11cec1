"""Dropping old bodies. The versions stay, with their hashes, so that proofs still hold."""

import sqlite3
from contextlib import suppress

from watcher.store import captures
from watcher.store.database import Store

# Few enough for the write-ahead log to fit on a disk that is nearly full.
PAGES_AT_A_TIME = 32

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
    # Some builds overwrite what is deleted, which takes as much room again in the log.
    store.execute("PRAGMA secure_delete = FAST")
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


def give_back_space(store: Store) -> int:
    """Shrink the file. Returns how many unused bytes it still holds."""
    if not _free_pages(store):
        return 0
    with suppress(sqlite3.OperationalError):
        _shrink_in_place(store)
    # This also packs pages that are partly empty, but needs room for two copies of the rest.
    with suppress(sqlite3.OperationalError):
        store.execute("PRAGMA auto_vacuum = INCREMENTAL")
        store.execute("VACUUM")
    with suppress(sqlite3.OperationalError):
        store.execute("PRAGMA busy_timeout = 1000")
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return _free_pages(store) * int(store.value("PRAGMA page_size"))


def _shrink_in_place(store: Store) -> None:
    """Does nothing to a store that was made without `auto_vacuum` and has had no VACUUM since."""
    while before := _free_pages(store):
        store.execute("PRAGMA wal_checkpoint")
        # Not `execute`, which would stop after the first page.
        store.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_A_TIME})")
        if _free_pages(store) >= before:
            return


def _free_pages(store: Store) -> int:
    return int(store.value("PRAGMA freelist_count"))
