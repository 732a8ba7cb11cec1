"""What to run, as spider arguments.

What makes or checks a watch loads the parsers. It is imported late, so that `watcher run --due`
is quick when nothing is due.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from watcher.api.health import due_watches
from watcher.config.credentials import main_url
from watcher.errors import WatcherError
from watcher.records import Summary
from watcher.store import copying, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.store.watches import StoredWatch
from watcher.urls import site_of
from watcher.watches.selection import select

Result = Summary | WatcherError

_SETTINGS_ENDINGS = (".toml", ".json", ".yaml", ".yml")


@dataclass(frozen=True)
class Job:
    watch_id: str
    host: str
    arguments: dict[str, Any]


def job_for(
    store: Store, watch: StoredWatch, overrides: Mapping[str, Any], *, only_due: bool = False
) -> Job:
    """The run checks the stored settings, so that one bad watch does not stop the others."""
    from watcher.watches.editing import checked

    settings = checked(overrides, watch.settings) if overrides else watch.settings
    arguments = {**overrides, "id": watch.id, "db": str(store.path), "_only_due": only_due}
    return Job(watch.id, site_of(main_url(settings)), arguments)


def job_named(name: str, options: Mapping[str, Any], db: StorePath, watch_id: str | None) -> Job:
    """`name` is an id, a settings file or a URL; the last two make their watch on first use."""
    from watcher.watches import resolve

    with Store(db) as store:
        if known := watches.find(store, name):
            watch = known
        elif _is_settings_file(name):
            watch = resolve.resolve(store, watch_id=watch_id, config=name, options=options)
        elif any(sign in name for sign in "./:"):
            watch = resolve.resolve(store, watch_id=watch_id, url=name, options=options)
        else:
            watch = resolve.resolve(store, watch_id=name, options=options)
        return job_for(store, watch, options)


def job_for_target(
    target: Mapping[str, str], options: Mapping[str, Any], db: StorePath, watch_id: str | None
) -> Job:
    """The watch of that one value, which is made on first use."""
    from watcher.watches import resolve

    with Store(db) as store:
        settings = {**options, "targets": [target]}
        return job_for(store, resolve.resolve_target(store, watch_id, settings), options)


def _is_settings_file(name: str) -> bool:
    if name.lstrip().startswith("{"):
        return True
    return "://" not in name and (name.lower().endswith(_SETTINGS_ENDINGS) or Path(name).is_file())


def all_jobs(
    overrides: Mapping[str, Any],
    db: StorePath,
    *,
    only_due: bool,
    on_nodes: bool = False,
    tags: Collection[str] = (),
) -> list[Job]:
    """Paused watches are left out. So are dispatched ones, unless `on_nodes` is set."""
    due = due_watches(db=db, on_nodes=on_nodes) if only_due else None
    with Store(db) as store:
        if tags:
            stored = select(store, (), tags)
        else:
            stored = watches.every(store) if due is None else watches.with_ids(store, due)
        found = {watch.id: watch for watch in stored}
        chosen = found.values() if due is None else [found[each] for each in due if each in found]
        return [
            job_for(store, watch, overrides, only_due=only_due)
            for watch in chosen
            if not watch.settings.paused
            and (on_nodes or not watches.find_placement(store, watch.id))
        ]


def why_not_shareable(name: str, watch_id: str | None, *, db: StorePath = None) -> str | None:
    """Why others must not see what a run of `name` prints and stores. The store is only read."""
    from watcher.watches.privacy import has_private_pages, sends_secrets

    with TemporaryDirectory() as folder:
        # A settings file or a URL makes or edits its watch, so that is done in a copy.
        copy = Path(folder) / "copy.db"
        if store_path(db).exists():
            copying.snapshot(store_path(db), copy)
        job = job_named(name, {}, copy, watch_id)
        with Store(copy) as store:
            watch = watches.get(store, job.watch_id)
            if watch.settings.share_private:
                return None
            if sends_secrets(watch.settings):
                reason = "fetches its pages with a secret"
            elif has_private_pages(store, watch):
                reason = "has stored pages that were fetched with a secret, or may have been"
            else:
                return None
    return (
        f"The watch {watch.id!r} {reason}; to let others read them, "
        "put share_private = true in its settings."
    )
