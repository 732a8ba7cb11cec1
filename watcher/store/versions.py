"""Versions: the captures whose content differed from the one before."""

from collections.abc import Iterable, Iterator
from typing import Any

from watcher.errors import NotFoundError
from watcher.records import Check, Page, Version
from watcher.store.database import Store

_SELECT = (
    "SELECT v.id, v.watch, page, key, target, run, v.url, v.title, captured_at,"
    " max(captured_at, coalesce(replaced_seen_at, seen_at, '')), body_hash, content_type,"
    " capture, pruned_at, held_back_text, is_held_back"
    " FROM versions v JOIN page_states p ON p.id = page"
)


def add(store: Store, watch_id: str, made: Iterable[tuple[Page, Check]]) -> None:
    """Call this while each page's `seen_at` is still that of the run before."""
    for page, check in made:
        capture = check.capture
        previous = next(_select(store, "page = ? ORDER BY v.id DESC LIMIT 1", page.id), None)
        if previous and previous.body_hash == capture.body_hash and not previous.pruned_at:
            continue
        if previous:
            store.table("versions").update(previous.id, {"replaced_seen_at": previous.last_seen})
        store.table("versions").insert(
            {
                "watch": watch_id,
                "page": page.id,
                "run": check.run,
                "capture": capture.id,
                "url": capture.url,
                "title": page.title or "",
                "captured_at": capture.fetched_at,
                "body_hash": capture.body_hash,
                "content_type": capture.content_type,
                "held_back_text": "\n".join(page.state.held_back_lines),
                "is_held_back": check.is_held_back,
            }
        )
        store.execute("UPDATE captures SET is_version = 1 WHERE id = ?", [capture.id])


def _select(store: Store, condition: str, *parameters: Any) -> Iterator[Version]:
    return (Version(*row) for row in store.execute(f"{_SELECT} WHERE {condition}", parameters))


def get(store: Store, version_id: int) -> Version:
    for version in _select(store, "v.id = ?", version_id):
        return version
    raise NotFoundError(f"There is no version {version_id}.")


def of_page(store: Store, page_id: int) -> list[Version]:
    """Oldest first. People know a version by its place in this list, counted from 1."""
    return list(_select(store, "page = ? ORDER BY v.id", page_id))


def of_watch(store: Store, watch_id: str, *, after: int = 0) -> Iterator[Version]:
    """Oldest first, from the one after the given id."""
    return _select(store, "v.watch = ? AND v.id > ? ORDER BY v.id", watch_id, after)
