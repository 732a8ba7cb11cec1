"""Creating, reading, editing and deleting watches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from watcher.api.health import describe, last_run
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.model import PageRow, Watch
from watcher.runs import making
from watcher.store import pages, runs, watches
from watcher.store.database import Store, StorePath


def create_watch(
    url: str | None = None, settings: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Watch:
    """Store a new watch. Without an `id`, asking again for the same one returns it."""
    checked = making.checked({"url": url} if url else {}, parse_settings(settings or {}))
    with Store(db) as store:
        return describe(store, making.create(store, checked))


def get_watch(watch_id: str, *, db: StorePath = None) -> Watch:
    with Store(db) as store:
        return describe(store, watches.get(store, watch_id))


def list_watches(*, db: StorePath = None) -> list[Watch]:
    with Store(db) as store:
        return [describe(store, watch) for watch in watches.every(store)]


def edit_watch(watch_id: str, settings: Mapping[str, Any], *, db: StorePath = None) -> Watch:
    """Change the given settings and leave the rest. None resets one to its default."""
    return apply_edits(watch_id, [settings], db=db)


def apply_edits(watch_id: str, edits: Sequence[Mapping[str, Any]], *, db: StorePath) -> Watch:
    """Each is laid over the one before; all hold or none."""
    with Store(db) as store:
        with store.transaction():
            for edit in edits:
                making.edit(store, watch_id, edit)
        return describe(store, watches.get(store, watch_id))


def settings_in(config: str, overrides: Mapping[str, Any]) -> dict[str, Any]:
    return settings_to_dict(making.read_config(config, overrides))


def delete_watch(watch_id: str, *, db: StorePath = None) -> None:
    """Delete a watch with all its history. Its feed folder is left as it is."""
    with Store(db) as store:
        watches.get(store, watch_id)
        with runs.locked(store, watch_id):
            watches.delete(store, watch_id)


def list_pages(watch_id: str, *, only_changes: bool = False, db: StorePath = None) -> list[PageRow]:
    with Store(db) as store:
        watches.get(store, watch_id)
        last = last_run(store, watch_id)
        return list(pages.rows(store, watch_id, last.run if last and only_changes else None))


def open_store_at(db: StorePath) -> Path:
    """Where the store is, once it is known to open."""
    with Store(db) as store:
        return store.path


def fetch_settings(watch_id: str, *, db: StorePath = None) -> dict[str, Any]:
    """A watch's settings with their secrets, for fetching as it would. Never to be shown."""
    with Store(db) as store:
        return settings_to_dict(watches.get(store, watch_id).settings)
