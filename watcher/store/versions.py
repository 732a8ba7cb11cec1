"""Versions: the captures whose content differed from the one before, and pruning old ones."""

from collections.abc import Iterable, Iterator
from typing import Any

from watcher.errors import NotFoundError
from watcher.records import Capture, Check, Page, Version
from watcher.store import captures
from watcher.store.database import Store

# A first run adds a version of every page, and sqlite-utils takes several times as long for each.
_ADD = (
    "INSERT INTO versions (watch, page, run, capture, url, title, captured_at, body_hash,"
    " content_type, held_back_text, is_held_back) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_REPLACE = "UPDATE versions SET replaced_seen_at = ? WHERE id = ?"
_SELECT = (
    "SELECT v.id, v.watch, page, key, target, run, v.url, v.title, captured_at,"
    " max(captured_at, coalesce(replaced_seen_at, seen_at, '')), body_hash, content_type,"
    " capture, pruned_at, held_back_text, is_held_back"
    " FROM versions v JOIN page_states p ON p.id = page"
)
_PRUNABLE = f"""
SELECT id, capture, body_hash FROM (
    SELECT v.id, capture, body_hash, reference, candidate, replaced_seen_at,
        row_number() OVER (PARTITION BY page ORDER BY v.id DESC) AS age
    FROM versions v JOIN page_states p ON p.id = page WHERE v.watch = :watch
) WHERE age > :keep AND replaced_seen_at < :before
    AND capture NOT NULL AND capture IS NOT reference AND capture IS NOT candidate
    AND capture NOT IN ({captures.TRANSLATIONS})
"""


def add(store: Store, watch_id: str, made: Iterable[tuple[Page, Check]]) -> None:
    """Call this while each page's `seen_at` is still that of the run before."""
    for page, check in made:
        capture = check.capture
        previous = next(_select(store, "page = ? ORDER BY v.id DESC LIMIT 1", page.id), None)
        kept = previous and previous.body_hash == capture.body_hash and previous.capture
        if kept and _is_same(captures.get(store, kept), capture):
            continue
        if previous:
            store.execute(_REPLACE, [previous.last_seen, previous.id])
        store.execute(
            _ADD,
            [
                *(watch_id, page.id, check.run, capture.id, capture.url, page.title or ""),
                *(capture.fetched_at, capture.body_hash, capture.content_type),
                *("\n".join(page.state.held_back_lines), check.is_held_back),
            ],
        )
        store.execute("UPDATE captures SET is_version = 1 WHERE id = ?", [capture.id])


def _is_same(old: Capture, new: Capture) -> bool:
    return (old.content, old.indexing, old.broke) == (new.content, new.indexing, new.broke)


def _select(store: Store, condition: str, *parameters: Any) -> Iterator[Version]:
    return (Version(*row) for row in store.execute(f"{_SELECT} WHERE {condition}", parameters))


def get(store: Store, version_id: int) -> Version:
    if version := next(_select(store, "v.id = ?", version_id), None):
        return version
    raise NotFoundError(f"There is no version {version_id}.")


def of_page(store: Store, page_id: int) -> list[Version]:
    """Oldest first. People know a version by its place in this list, counted from 1."""
    return list(_select(store, "page = ? ORDER BY v.id", page_id))


def at_run(store: Store, page_id: int, run: int) -> Version | None:
    """The page's newest version when that run had ended."""
    return next(
        _select(store, "page = ? AND run <= ? ORDER BY v.id DESC LIMIT 1", page_id, run), None
    )


def of_watch(store: Store, watch_id: str, *, after: int = 0) -> Iterator[Version]:
    """Oldest first, from the one after the given id."""
    return _select(store, "v.watch = ? AND v.id > ? ORDER BY v.id", watch_id, after)


def prunable(store: Store, watch_id: str, keep: int, before: str) -> list[tuple[int, int, str]]:
    """The id, capture and hash of each version past a page's `keep` newest and gone by `before`."""
    return store.execute(_PRUNABLE, {"watch": watch_id, "keep": keep, "before": before}).fetchall()


def prune(store: Store, watch_id: str, keep: int, before: str, now: str) -> int:
    """Drop old bodies. The versions stay, with their hashes, so that proofs still hold."""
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
