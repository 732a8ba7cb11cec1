"""Deleting watches, with their history and their default feed folders."""

from collections.abc import Sequence
from contextlib import ExitStack

from watcher.errors import AlreadyRunningError
from watcher.store import runs, watches
from watcher.store.database import Store
from watcher.watches import feed_folders

# Each lock is an open file, and a process may have as few as 256 of those.
_LOCKS_AT_ONCE = 100


def delete(store: Store, ids: Sequence[str]) -> None:
    for watch_id in ids:
        if runs.is_running(store, watch_id):
            raise AlreadyRunningError.of(watch_id)
    named = feed_folders.named_folders(store)
    for start in range(0, len(ids), _LOCKS_AT_ONCE):
        batch = ids[start : start + _LOCKS_AT_ONCE]
        with ExitStack() as locks:
            for watch_id in batch:
                locks.enter_context(runs.locked(store, watch_id))
            for watch_id in batch:
                feed_folders.delete_default(store, watch_id, named)
            watches.delete(store, *batch)
