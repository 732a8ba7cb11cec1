"""Editing and deleting several watches at once, named by their ids or else by their tags."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from watcher.api.editing import edit_in_store
from watcher.api.health import describe
from watcher.records import Watch
from watcher.store import watches
from watcher.store.database import Store, StorePath
from watcher.watches import deleting, selection


def edit_watches(
    ids: Collection[str] = (),
    settings: Mapping[str, Any] | None = None,
    *,
    tags: Collection[str] = (),
    add_tags: Collection[str] = (),
    remove_tags: Collection[str] = (),
    db: StorePath = None,
) -> list[Watch]:
    """Edit the watches with these ids, or with any of these `tags`: all of them, or none."""
    edits = [settings] if settings else []
    return apply_edits(ids, edits, tags=tags, add_tags=add_tags, remove_tags=remove_tags, db=db)


def apply_edits(
    ids: Collection[str],
    edits: Sequence[Mapping[str, Any]],
    *,
    tags: Collection[str] = (),
    add_tags: Collection[str],
    remove_tags: Collection[str],
    db: StorePath,
    from_file: bool = False,
) -> list[Watch]:
    """Apply the edits in order. `from_file` says where the first came from."""

    def edit(watch_id: str) -> int:
        dropped = edit_in_store(store, watch_id, edits, from_file=from_file)
        if add_tags or remove_tags:
            retagging = selection.retagging(store, watch_id, add_tags, remove_tags)
            edit_in_store(store, watch_id, [retagging])
        return dropped

    with Store(db) as store:
        with store.transaction():
            chosen = selection.select(store, ids, tags)
            for each in edits:
                selection.refuse_own_settings(chosen, each)
            dropped = selection.edit_each(store, chosen, edit)
        return describe_edited(store, dropped)


def describe_edited(store: Store, dropped: Mapping[str, int]) -> list[Watch]:
    """`dropped` counts, by watch id, the waiting messages that the edit dropped."""
    return [
        replace(describe(store, watches.get(store, watch_id)), dropped_messages=number)
        for watch_id, number in dropped.items()
    ]


def delete_watches(
    ids: Collection[str] = (), *, tags: Collection[str] = (), db: StorePath = None
) -> list[str]:
    """Delete the watches with these ids, or with any of these tags. Returns their ids.

    If one of them is running, none is deleted.
    """
    with Store(db) as store:
        chosen = [watch.id for watch in selection.select(store, ids, tags)]
        deleting.delete(store, chosen)
    return chosen
