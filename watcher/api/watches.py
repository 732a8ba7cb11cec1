"""Creating, reading, editing and deleting watches."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from watcher.api.health import describe, last_run
from watcher.config.parse import bare_key, parse_settings, settings_to_dict
from watcher.errors import NotFoundError, UsageError
from watcher.records import PageRow, PageStatus, Watch
from watcher.store import pages, runs, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.urls import page_key, start_address
from watcher.watches import create, feed_folders, resolve
from watcher.watches.checks import checked
from watcher.watches.edit import edit as edit_settings
from watcher.watches.receivers import drop_removed


def create_watch(
    url: str | None = None, settings: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Watch:
    """Store a new watch. Without an `id`, asking again for the same one returns it."""
    parsed = checked({"url": url} if url else {}, parse_settings(settings or {}))
    with Store(db) as store:
        return describe(store, create.create(store, parsed))


def get_watch(watch_id: str, *, db: StorePath = None) -> Watch:
    with Store(db) as store:
        return describe(store, watches.get(store, watch_id))


def list_watches(*, db: StorePath = None) -> list[Watch]:
    with Store(db) as store:
        return [describe(store, watch) for watch in watches.every(store)]


def edit_watch(watch_id: str, settings: Mapping[str, Any], *, db: StorePath = None) -> Watch:
    """Change the given settings and leave the rest. None resets one to its default.

    Messages that waited for a removed receiver go to one that is added. The result's
    `dropped_messages` counts those that none took.
    """
    return apply_edits(watch_id, [settings], db=db)


def apply_edits(
    watch_id: str, edits: Sequence[Mapping[str, Any]], *, db: StorePath, from_file: bool = False
) -> Watch:
    """Each is laid over the one before; all hold or none. The first may be `from_file`."""
    with Store(db) as store:
        with store.transaction():
            before = watches.get(store, watch_id).settings
            for edit in _with_last_receivers(edits):
                after = edit_settings(store, watch_id, edit).settings
            dropped = drop_removed(store, watch_id, before, after)
            if from_file:
                resolve.note_file_edit(store, watch_id, edits[0])
        return replace(describe(store, watches.get(store, watch_id)), dropped_messages=dropped)


def _with_last_receivers(edits: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """So that waiting messages go straight to the receivers that the watch ends up with."""
    naming = [edit for edit in edits if "notify" in map(bare_key, edit)]
    return [
        {
            key: value
            for key, value in edit.items()
            if bare_key(key) != "notify" or edit is naming[-1]
        }
        for edit in edits
    ]


def create_from_config(config: str, overrides: Mapping[str, Any], *, db: StorePath) -> str:
    """Returns the new watch's id."""
    read = resolve.read_config(config, overrides)
    with Store(db) as store:
        return resolve.create_from_config(store, read).id


def delete_watch(watch_id: str, *, db: StorePath = None) -> None:
    """Delete a watch, its history and its default feed folder. A `feed_dir` is left as it is."""
    with Store(db) as store:
        watches.get(store, watch_id)
        with runs.locked(store, watch_id):
            feed_folders.delete_default(store, watch_id)
            watches.delete(store, watch_id)


def list_pages(watch_id: str, *, only_changes: bool = False, db: StorePath = None) -> list[PageRow]:
    with Store(db) as store:
        watches.get(store, watch_id)
        last = last_run(store, watch_id)
        return list(pages.rows(store, watch_id, last.run if last and only_changes else None))


def filter_pages(
    watch_id: str,
    limit: int,
    offset: int,
    *,
    status: PageStatus | None = None,
    text: str = "",
    db: StorePath = None,
) -> list[PageRow]:
    with Store(db) as store:
        return pages.some_rows(store, watch_id, status, text, limit, offset)


def page_counts(watch_id: str, *, db: StorePath = None) -> dict[PageStatus, int]:
    with Store(db) as store:
        return pages.count_by_status(store, watch_id)


def dispatched_watches(*, db: StorePath = None) -> dict[str, str]:
    """By id, the node of each watch that lives on one."""
    with Store(db) as store:
        found = (watches.find_placement(store, watch.id) for watch in watches.every(store))
        return {placement.watch: placement.node for placement in found if placement}


def id_of(name: str, *, db: StorePath = None) -> str:
    """The id of the watch that has this id or URL. Any other name comes back as it is."""
    if not any(sign in name for sign in "./:") or not store_path(db).exists():
        return name
    try:
        key = page_key(start_address(name))
    except UsageError:
        return name
    with Store(db) as store:
        if watches.find(store, name):
            return name
        every = [(watch.id, watch.settings) for watch in watches.every(store)]
    ids = [each for each, settings in every if settings.url and page_key(settings.url) == key] or [
        each for each, settings in every if any(page_key(t.url) == key for t in settings.targets)
    ]
    if len(ids) > 1:
        raise UsageError(f"Several watches have that address ({', '.join(ids)}); give one's id.")
    return ids[0] if ids else name


def require_store(db: StorePath) -> None:
    """Or a mistyped path would become an empty store, in which all is quiet."""
    if not os.path.exists(path := store_path(db)):  # noqa: PTH110 - Path's raises on a shut folder
        raise NotFoundError(f"There is no store at {path}; name one that exists with --db.")


def open_store_at(db: StorePath) -> Path:
    """Where the store is, once it is known to open."""
    with Store(db) as store:
        return store.path


def fetch_settings(watch_id: str, *, db: StorePath = None) -> dict[str, Any]:
    """A watch's settings with their secrets, for fetching as it would. Never to be shown."""
    with Store(db) as store:
        return settings_to_dict(watches.get(store, watch_id).settings)
