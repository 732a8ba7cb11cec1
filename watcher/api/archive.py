"""Backing up, restoring and pruning."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory

from watcher import clock
from watcher.api.changes import moment
from watcher.config.credentials import shown_url
from watcher.config.parse import parse_settings
from watcher.errors import UsageError, WatcherError
from watcher.provenance.sealing import seal
from watcher.records import Record
from watcher.search.indexing import index_versions
from watcher.store import copying, pruning, runs, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.store.watches import StoredWatch


@contextmanager
def new_file(path: Path, store: Store, *, force: bool) -> Iterator[Path]:
    """A place to write, which takes the place of `path` only once it is whole."""
    try:
        _check_replaceable(path, store, force)
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".watcher-") as folder:
            yield Path(folder) / path.name
            (Path(folder) / path.name).replace(path)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); name another file."
        ) from error


def _check_replaceable(path: Path, store: Store, force: bool) -> None:
    if str(path.resolve()) in (f"{store.path}{ending}" for ending in ("", "-wal", "-shm")):
        raise UsageError(f"{path} is the store itself; name another file.")
    if Path(f"{path}-wal").exists():
        raise UsageError(f"{path} is a store that is in use; name another file.")
    if not path.exists():
        return
    if not path.is_file():
        raise UsageError(f"{path} is a folder or a device; name a file.")
    if path.stat().st_size and not force:
        raise UsageError(f"{path} exists; name another file, or add --force to replace it.")


def backup(
    output: Path, watch_id: str | None = None, *, force: bool = False, db: StorePath = None
) -> None:
    """Copy the store, or one watch with its history, while runs go on. The copy is a store."""
    with Store(db) as store, new_file(output, store, force=force) as draft:
        if watch_id is None:
            copying.snapshot(store.path, draft)
            return
        settings = watches.get(store, watch_id).settings
        with Store(draft) as copy:
            copying.copy_watch(store.path, copy, watch_id, settings)
            copying.leave_wal(copy)


class Imported(StrEnum):
    ADDED = "added"
    PRESENT = "already there"
    SKIPPED = "skipped"


@dataclass
class ImportedWatch(Record):
    """What became of one watch or job in an imported file."""

    id: str | None
    url: str | None
    outcome: Imported
    not_carried: list[str] = field(default_factory=list)
    """Each thing that was left behind, and why."""


@contextmanager
def import_store(db: StorePath, *, dry_run: bool) -> Iterator[Store]:
    """A dry run makes no store: an empty one stands in for one that is not there."""
    with TemporaryDirectory() as folder:
        is_stood_in = dry_run and not store_path(db).exists()
        with Store(Path(folder) / "empty.db" if is_stood_in else db) as store:
            yield store


def import_backup(
    path: Path, *, new_id: str | None = None, dry_run: bool = False, db: StorePath = None
) -> list[ImportedWatch]:
    """Add the watches of another store to this one. The file is only read."""
    with import_store(db, dry_run=dry_run) as store, TemporaryDirectory() as folder:
        # Opening a store may upgrade it, so a copy is opened.
        copy = Path(folder) / path.name
        copying.snapshot_of_backup(path, copy)
        with Store(copy) as source:
            found = watches.every(source)
        if new_id and len(found) != 1:
            raise UsageError(f"--id names one watch, but {path} holds {len(found)}; leave it out.")
        renamed = parse_settings({"id": new_id}).id
        plans = [_plan(store, watch, renamed or watch.id) for watch in found]
        for watch, plan in zip(found, plans, strict=True):
            if plan.id and plan.outcome is Imported.ADDED and not dry_run:
                settings = parse_settings(_as_imported(watch, plan.id), watch.settings)
                copying.copy_watch(copy, store, watch.id, settings)
                index_versions(store, watches.get(store, plan.id))
    return plans


def _as_imported(watch: StoredWatch, new_id: str) -> dict[str, str | None]:
    """A copy under another id must not overwrite the feeds of the original."""
    feed_dir = watch.settings.feed_dir if new_id == watch.id else None
    return {"id": new_id, "archivebox_command": None, "feed_dir": feed_dir}


def _plan(store: Store, watch: StoredWatch, new_id: str) -> ImportedWatch:
    plan = ImportedWatch(
        new_id, watch.settings.url and shown_url(watch.settings.url), Imported.ADDED
    )
    if existing := watches.find(store, new_id):
        if (existing.created_at, existing.settings.url) != (watch.created_at, watch.settings.url):
            raise UsageError(
                f"There is already another watch {new_id!r}; import this one under a new --id."
            )
        plan.outcome = Imported.PRESENT
    elif watch.settings.archivebox_command != parse_settings({}).archivebox_command:
        plan.not_carried.append(
            "archivebox_command: a command in a file is never run; set it again."
        )
    return plan


@dataclass(frozen=True)
class Pruned(Record):
    watch: str
    versions: int


def cut_off(older_than: str) -> str:
    """The time before which a version must have been last seen to be pruned."""
    return moment(older_than, deletes=True)


def prune(
    watch_id: str | None,
    *,
    older_than: str | None,
    keep: int | None,
    dry_run: bool = False,
    db: StorePath = None,
) -> list[Pruned]:
    """Drop the bodies of old versions. Given both limits, a version must be past both."""
    if older_than is None and keep is None:
        raise UsageError("Say what to prune, with --older-than 90d or --keep 10.")
    limits = keep or 1, "9999" if older_than is None else cut_off(older_than)
    done = []
    with Store(db) as store:
        for watch in [watches.get(store, watch_id)] if watch_id else watches.every(store):
            if dry_run:
                done.append(Pruned(watch.id, len(pruning.prunable(store, watch.id, *limits))))
                continue
            with runs.locked(store, watch.id):
                # Both need the bodies that are about to go.
                seal(store, watch.id, clock.stamp())
                index_versions(store, watch)
                done.append(
                    Pruned(watch.id, pruning.prune(store, watch.id, *limits, clock.stamp()))
                )
    return done


def give_back_space(*, db: StorePath = None) -> None:
    """Shrink the store after pruning. Raises WatcherError if the disk does not get the room."""
    with Store(db) as store:
        if unused := pruning.give_back_space(store):
            raise WatcherError(
                f"The disk did not get its room back: {store.path} could not be shrunk, and keeps "
                f"{unused / 1e6:,.1f} MB for later runs to use. Shrinking needs room for two "
                "copies of what is left; make that room, and run `watcher prune` again."
            )
