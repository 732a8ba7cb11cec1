"""Adding the watches in a file: a backup of watcher's, or another monitor's jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from watcher.config.credentials import shown_url
from watcher.config.parse import parse_settings
from watcher.errors import UsageError
from watcher.importing.formats import read_file
from watcher.importing.job import ImportedJob
from watcher.importing.naming import NamedJob, name_jobs, pages_of
from watcher.records import Record
from watcher.search.indexing import index_versions
from watcher.store import copying, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.store.watches import StoredWatch
from watcher.watches.editing import checked, create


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


def import_file(
    path: Path, *, new_id: str | None = None, dry_run: bool = False, db: StorePath = None
) -> list[ImportedWatch]:
    """What became of each watch or job in the file. A watch that is there is never changed."""
    try:
        with path.open("rb") as file:
            is_backup = file.peek().startswith(copying.SQLITE_SIGNATURE)
            jobs = [] if is_backup else read_file(file)
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); name another file.") from None
    if is_backup:
        return _import_backup(path, new_id, dry_run, db)
    if new_id:
        raise UsageError("--id is for a watcher backup; give the job a name in the file instead.")
    with _open_store(db, dry_run) as store, store.transaction():
        existing = {watch.id: watch.settings for watch in watches.every(store)}
        named = {id(each.job): each for each in name_jobs(jobs, existing)}
        return [_import_job(store, job, named.get(id(job)), dry_run) for job in jobs]


def _import_job(
    store: Store, job: ImportedJob, named: NamedJob | None, dry_run: bool
) -> ImportedWatch:
    url = job.url and shown_url(job.url)
    if named is None:
        return ImportedWatch(None, url, Imported.SKIPPED, job.not_carried)
    if named.is_present:
        holder = watches.find(store, named.id)
        if holder and not pages_of(holder.settings) & pages_of(named.settings):
            job.skip(
                "url",
                f"the watch {named.id!r} has another address; "
                "if it is not this job, give the job another name and import again",
            )
        return ImportedWatch(named.id, url, Imported.PRESENT, job.not_carried)
    try:
        settings = checked({}, replace(named.settings, id=named.id))
    except UsageError as error:
        return ImportedWatch(None, url, Imported.SKIPPED, [f"{job.place}: {error}"])
    if not dry_run:
        create(store, settings)
    return ImportedWatch(named.id, url, Imported.ADDED, job.not_carried)


@contextmanager
def _open_store(db: StorePath, dry_run: bool) -> Iterator[Store]:
    """A dry run must not create a missing store, so it gets an empty temporary one."""
    is_temporary = dry_run and not store_path(db).exists()
    with (
        TemporaryDirectory() as folder,
        Store(f"{folder}/empty.db" if is_temporary else db) as store,
    ):
        yield store


def _import_backup(
    path: Path, new_id: str | None, dry_run: bool, db: StorePath
) -> list[ImportedWatch]:
    """Add the watches of another store to this one. The file is only read."""
    with _open_store(db, dry_run) as store, TemporaryDirectory() as folder:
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
    url = watch.settings.url and shown_url(watch.settings.url)
    plan = ImportedWatch(new_id, url, Imported.ADDED)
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
