"""Adding the watches in a file: a list, another monitor's jobs or a backup of watcher's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import StrEnum
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from watcher.config.credentials import shown_url
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.config.schema import Settings
from watcher.config.tags import has_any
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.importing.formats import read_file
from watcher.importing.job import ImportedJob, Scope, scope_of
from watcher.importing.naming import NamedJob, name_jobs, pages_of
from watcher.records import Record
from watcher.search.indexing import index_versions
from watcher.store import copying, digests, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.store.watches import StoredWatch
from watcher.watches.editing import checked, create

MAX_UPLOADED_ROWS = 5000
DEFAULT_SCHEDULE = "1d"
"""A watch with no schedule would never be due, and nothing would say so."""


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
    """Each setting that could not be imported, and why."""
    place: str | None = None
    """Where it stands in the file."""
    name: str = ""
    """As the file gives it."""
    scope: Scope | None = None
    """None for a watch that has only targets."""
    selectors: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    schedule: str | None = None


@dataclass(frozen=True)
class Defaults:
    """Every row gets the tags. The scope and the schedule are for the rows that give none."""

    scope: Scope = Scope.PAGE
    tags: Sequence[str] = ()
    schedule: str | None = None


Admit = Callable[[Settings], tuple[Settings, Trust]]
"""Checks a new watch, and says what it is trusted with. Raises UsageError."""


def _for_operator(settings: Settings) -> tuple[Settings, Trust]:
    return checked({}, settings), Trust.of_operator(settings)


def import_file(
    path: Path,
    defaults: Defaults | None = None,
    *,
    new_id: str | None = None,
    dry_run: bool = False,
    db: StorePath = None,
) -> list[ImportedWatch]:
    """Returns the outcome for each watch or job. An existing watch is never changed."""
    defaults = defaults or Defaults()
    try:
        with path.open("rb") as file:
            is_backup = file.peek().startswith(copying.SQLITE_SIGNATURE)
            jobs = [] if is_backup else read_file(file, folder=path.parent)
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); name another file.") from None
    if is_backup:
        if defaults != Defaults():
            raise UsageError("A backup keeps its own scope, tags and schedule; leave those out.")
        return _import_backup(path, new_id, dry_run, db)
    if new_id:
        raise UsageError("--id is for a watcher backup; give the job a name in the file instead.")
    return _import_jobs(jobs, defaults, _for_operator, dry_run, db)


def import_upload(
    data: bytes, defaults: Defaults, admit: Admit, *, dry_run: bool, db: StorePath = None
) -> list[ImportedWatch]:
    """Import an uploaded file. A backup is refused, because it could grant itself trust."""
    if data.startswith(copying.SQLITE_SIGNATURE):
        raise UsageError("The file is a watcher backup; add it with `watcher import`.")
    jobs = read_file(BytesIO(data), MAX_UPLOADED_ROWS)
    return _import_jobs(jobs, defaults, admit, dry_run, db)


def _import_jobs(
    jobs: list[ImportedJob], defaults: Defaults, admit: Admit, dry_run: bool, db: StorePath
) -> list[ImportedWatch]:
    schedule = DEFAULT_SCHEDULE if defaults.schedule is None else defaults.schedule
    given = parse_settings({"tags": list(defaults.tags), "schedule": schedule})
    for job in jobs:
        job.use_defaults(defaults.scope, given)
    # A dry run takes no lock, so that it does not block runs.
    with _open_store(db, dry_run) as store, nullcontext() if dry_run else store.transaction():
        existing = {watch.id: watch.settings for watch in watches.every(store)}
        results = {}
        for each in name_jobs(jobs, existing):
            try:
                if each.id not in existing:
                    settings, trust = admit(replace(each.settings, id=each.id))
                    existing[each.id] = settings
                    if not dry_run:
                        create(store, settings, trust)
                results[id(each.job)] = _result(each, existing[each.id])
            except UsageError as error:
                each.job.not_carried = [f"{each.job.place}: {error}"]
    return [results.get(id(job)) or _skipped(job) for job in jobs]


def _skipped(job: ImportedJob) -> ImportedWatch:
    url = job.url and shown_url(job.url)
    return ImportedWatch(None, url, Imported.SKIPPED, job.not_carried, job.place, job.name)


def _result(named: NamedJob, watch: Settings) -> ImportedWatch:
    job = named.job
    if not pages_of(watch) & pages_of(named.settings):
        job.skip(
            "url",
            f"the watch {named.id!r} has another address; "
            "if it is not this job, give the job another name and import again",
        )
    if job.is_row:
        why = "an import never changes a watch that is there; edit the watch"
        if not all(has_any(watch.tags, [tag]) for tag in named.settings.tags):
            job.skip("tags", why)
        if job.has_schedule and named.settings.schedule != watch.schedule:
            job.skip("schedule", why)
    return ImportedWatch(
        id=named.id,
        url=job.url and shown_url(job.url),
        outcome=Imported.PRESENT if named.is_present else Imported.ADDED,
        not_carried=job.not_carried,
        place=job.place,
        name=job.name,
        scope=scope_of(settings_to_dict(watch)) if watch.url else None,
        selectors=[target.selector for target in watch.targets if target.selector],
        tags=list(watch.tags),
        schedule=watch.schedule,
    )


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
        if not new_id and not dry_run:
            with Store(copy) as source:
                added = {plan.id for plan in plans if plan.id and plan.outcome is Imported.ADDED}
                digests.restore(source, store, added)
    return plans


def _as_imported(watch: StoredWatch, new_id: str) -> dict[str, str | None]:
    """A copy under another id must not overwrite the feeds of the original."""
    feed_dir = watch.settings.feed_dir if new_id == watch.id else None
    return {"id": new_id, "archivebox_command": None, "feed_dir": feed_dir}


def _under_another_id(store: Store, watch: StoredWatch) -> StoredWatch | None:
    """The same watch, if it has been renamed since the backup was made."""
    found = watches.once_named(store, watch.id)
    return next((each for each in found if each.created_at == watch.created_at), None)


def _plan(store: Store, watch: StoredWatch, new_id: str) -> ImportedWatch:
    url = watch.settings.url and shown_url(watch.settings.url)
    plan = ImportedWatch(new_id, url, Imported.ADDED)
    if new_id == watch.id and (renamed := _under_another_id(store, watch)):
        return ImportedWatch(renamed.id, url, Imported.PRESENT)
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
