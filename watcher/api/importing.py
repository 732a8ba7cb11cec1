"""Adding the watches in a file: a backup of watcher's, or another monitor's jobs."""

from __future__ import annotations

from pathlib import Path

from msgspec.structs import replace

from watcher.api.archive import Imported, ImportedWatch, import_backup, import_store
from watcher.config.credentials import shown_url
from watcher.errors import UsageError
from watcher.importing.formats import read_file
from watcher.importing.job import Job
from watcher.importing.naming import Named, name_jobs, pages_of
from watcher.store import copying, watches
from watcher.store.database import Store, StorePath
from watcher.watches.create import checked, create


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
        return import_backup(path, new_id=new_id, dry_run=dry_run, db=db)
    if new_id:
        raise UsageError("--id is for a watcher backup; give the job a name in the file instead.")
    with import_store(db, dry_run=dry_run) as store, store.transaction():
        existing = {watch.id: watch.settings for watch in watches.every(store)}
        named = {id(each.job): each for each in name_jobs(jobs, existing)}
        return [_import_job(store, job, named.get(id(job)), dry_run) for job in jobs]


def _import_job(store: Store, job: Job, named: Named | None, dry_run: bool) -> ImportedWatch:
    url = job.url and shown_url(job.url)
    if named is None:
        return ImportedWatch(None, url, Imported.SKIPPED, job.not_carried)
    if named.is_present:
        holder = watches.find(store, named.id)
        if holder and not pages_of(holder.settings) & pages_of(named.settings):
            job.leave(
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
