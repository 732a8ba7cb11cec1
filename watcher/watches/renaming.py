"""Renaming a watch: all of it, or nothing."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.errors import AlreadyRunningError, IdTakenError, UsageError
from watcher.store import renaming, runs, watches
from watcher.store.database import Store
from watcher.store.services import Service
from watcher.store.watches import StoredWatch
from watcher.watches.feed_folders import feed_folder, named_folders


def rename(store: Store, watch_id: str, new_id: str) -> StoredWatch:
    watch = watches.get(store, watch_id)
    wanted = parse_settings({"id": new_id}).id
    if wanted is None:
        raise UsageError("The new id is empty; give one like acme-terms.")
    if wanted == watch.id:
        return watch
    with ExitStack() as locks, ExitStack() as undo:
        _lock(store, watch.id, locks)
        with store.transaction():
            # Read again under the locks, so that no edit or run is lost.
            watch = watches.get(store, watch_id)
            _check(store, watch, wanted)
            renaming.change_id(store, watch.id, wanted)
            watches.save_settings(store, wanted, replace(watch.settings, id=wanted))
            former = list(dict.fromkeys([*watch.memory.former_ids, watch.id]))
            watches.save_memory(store, wanted, replace(watch.memory, former_ids=former))
            old, new = (feed_folder(store, each, Settings()) for each in (watch.id, wanted))
            if old.is_dir() and old.resolve() not in named_folders(store):
                _move(old, new)
                undo.callback(_move, new, old)
        undo.pop_all()
        return watches.get(store, wanted)


def _lock(store: Store, watch_id: str, locks: ExitStack) -> None:
    locks.enter_context(runs.locked(store, watch_id))
    try:
        for work in ("outbox", *Service):
            locks.enter_context(runs.locked(store, f"{watch_id}+{work}"))
    except AlreadyRunningError:
        raise AlreadyRunningError(
            f"The messages or proofs of {watch_id!r} are being sent; try again in a moment."
        ) from None


def _check(store: Store, watch: StoredWatch, new_id: str) -> None:
    if watches.find(store, new_id):
        raise IdTakenError(f"There is already a watch {new_id!r}; choose another id.")
    if placement := watches.find_placement(store, watch.id):
        raise UsageError(
            f"{watch.id} cannot be renamed, because {placement.node} keeps its history under "
            "that id; give it a tag instead."
        )


def _move(old: Path, new: Path) -> None:
    try:
        old.rename(new)
    except OSError as error:
        raise UsageError(
            f"The feed folder {old} cannot be moved to {new} ({error.strerror}); "
            "move away what is there, or choose another id."
        ) from error
