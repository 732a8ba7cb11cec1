"""Creating, editing, renaming and deleting watches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from watcher.api.health import describe
from watcher.config.parse import bare_key, parse_settings
from watcher.records import Watch
from watcher.store import watches
from watcher.store.database import Store, StorePath
from watcher.watches import deleting, editing, renaming, resolve
from watcher.watches.receivers import drop_removed


def create_watch(
    url: str | None = None, settings: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Watch:
    """Store a new watch. Without an `id`, asking again for the same one returns it."""
    parsed = editing.checked({"url": url} if url else {}, parse_settings(settings or {}))
    with Store(db) as store:
        return describe(store, editing.create(store, parsed))


def edit_watch(watch_id: str, settings: Mapping[str, Any], *, db: StorePath = None) -> Watch:
    """Change the given settings and leave the rest. None resets one to its default.

    Messages that waited for a removed receiver go to one that is added. The result's
    `dropped_messages` counts those that none took.
    """
    with Store(db) as store:
        dropped = edit_in_store(store, watch_id, [settings])
        return replace(describe(store, watches.get(store, watch_id)), dropped_messages=dropped)


def edit_in_store(
    store: Store, watch_id: str, edits: Sequence[Mapping[str, Any]], *, from_file: bool = False
) -> int:
    """Apply the edits in order, in one transaction. Returns how many messages were dropped."""
    with store.transaction():
        before = after = watches.get(store, watch_id).settings
        for edit in _with_last_receivers(edits):
            after = editing.edit(store, watch_id, edit).settings
        if from_file:
            resolve.note_file_edit(store, watch_id, edits[0])
        return drop_removed(store, watch_id, before, after)


def _with_last_receivers(edits: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Keep only the last `notify`, so that queued messages move straight to its receivers."""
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


def rename_watch(watch_id: str, new_id: str, *, db: StorePath = None) -> Watch:
    """Give a watch another id. It keeps its history, proofs, feed entry ids and feed secret."""
    with Store(db) as store:
        return describe(store, renaming.rename(store, watch_id, new_id))


def delete_watch(watch_id: str, *, db: StorePath = None) -> None:
    """Delete a watch, its history and its default feed folder. A `feed_dir` is left as it is."""
    with Store(db) as store:
        deleting.delete(store, [watches.get(store, watch_id).id])
