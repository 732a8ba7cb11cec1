"""Finding and reading watches, their pages and their runs."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from watcher.api.health import describe, describe_all, last_run
from watcher.config.credentials import HIDDEN
from watcher.config.parse import settings_to_dict
from watcher.errors import NotFoundError, UsageError
from watcher.records import LogLine, PageRow, PageStatus, RunRecord, Watch
from watcher.store import listing, pages, runs, secrets, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.store.watches import StoredWatch
from watcher.urls import key_without_route, page_key, resolve, route_of, start_address
from watcher.watches import selection

ORDERS = ("created", "unreviewed")


def get_watch(watch_id: str, *, db: StorePath = None) -> Watch:
    with Store(db) as store:
        return describe(store, watches.get(store, watch_id))


def list_watches(
    *,
    tags: Collection[str] = (),
    unreviewed: bool = False,
    sort: str = "created",
    db: StorePath = None,
) -> list[Watch]:
    """All watches, or those with any of the tags, or those with unread changes.

    The oldest comes first, or with `sort="unreviewed"` the one with the most unread changes.
    """
    if sort not in ORDERS:
        raise UsageError(f"There is no order {sort[:40]!r}; use {' or '.join(ORDERS)}.")
    with Store(db) as store:
        found = describe_all(store, watches.with_tags(store, tags))
    if sort == "unreviewed":
        found.sort(key=lambda watch: -watch.unreviewed)
    return [watch for watch in found if watch.unreviewed or not unreviewed]


def select_watches(
    ids: Collection[str] = (), *, tags: Collection[str] = (), db: StorePath = None
) -> list[Watch]:
    """Raises NotFoundError for an id or a tag that no watch has."""
    with Store(db) as store:
        return describe_all(store, selection.select(store, ids, tags))


def watch_ids(*, db: StorePath = None) -> list[str]:
    require_store(db)
    with Store(db) as store:
        return [each.id for each in listing.timings(store)]


def one_or_all(store: Store, watch_id: str | None) -> list[StoredWatch]:
    return [watches.get(store, watch_id)] if watch_id else watches.every(store)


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


def dispatched_watches(*, tags: Collection[str] = (), db: StorePath = None) -> dict[str, str]:
    """By id, the node of each watch that lives on one."""
    with Store(db) as store:
        ids = [watch.id for watch in watches.with_tags(store, tags)] if tags else None
        return {each.id: each.node for each in listing.timings(store, ids) if each.node}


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
        every = watches.every(store)
    by_site = [w.id for w in every if w.settings.url and page_key(w.settings.url) == key]
    ids = by_site or [
        w.id for w in every if key in (key_without_route(t.url) for t in w.settings.targets)
    ]
    if len(ids) > 1:
        raise UsageError(f"Several watches have that address ({', '.join(ids)}); give one's id.")
    return ids[0] if ids else name


def require_store(db: StorePath) -> None:
    """Without this check, a mistyped path would become an empty store that reports nothing."""
    if not os.path.exists(path := store_path(db)):  # noqa: PTH110 - Path's raises on a shut folder
        raise NotFoundError(f"There is no store at {path}; name one that exists with --db.")


def open_store_at(db: StorePath) -> Path:
    """Check that the store opens, and return its path."""
    with Store(db) as store:
        return store.path


def fetch_settings(watch_id: str, *, db: StorePath = None) -> dict[str, Any]:
    """A watch's settings with their secrets. Never show them."""
    with Store(db) as store:
        return settings_to_dict(watches.get(store, watch_id).settings)


def list_runs(watch_id: str, limit: int, offset: int, *, db: StorePath = None) -> list[RunRecord]:
    """Newest first."""
    with Store(db) as store:
        return runs.recent(store, watches.get(store, watch_id).id, limit, offset)


def run_log(watch_id: str, run: int | None = None, *, db: StorePath = None) -> list[LogLine]:
    """By default of the last run, even if it has not ended."""
    with Store(db) as store:
        watches.get(store, watch_id)
        newest = runs.recent(store, watch_id, 1)
        if not newest:
            if placement := watches.find_placement(store, watch_id):
                raise UsageError(f"{watch_id} runs on {placement.node}; read its log there.")
            raise NotFoundError(f"{watch_id} has not run yet; start with `watcher run {watch_id}`.")
        number = newest[0].run if run is None else run
        if not 0 < number <= newest[0].run:
            raise NotFoundError(f"There is no run {number}; the watch has had {newest[0].run}.")
        (record,) = runs.recent(store, watch_id, 1, newest[0].run - number)
        began = LogLine(record.started_at, "info", f"Run {number} of {watch_id} began.")
        if lines := runs.log(store, watch_id, number):
            return [began, *secrets.redactor(store, watch_id).record(lines)]
        at = record.finished_at or record.started_at
        if record.summary is None and runs.is_running(store, watch_id):
            return [began, LogLine(at, "info", "It is still running.")]
        error = record.summary.error if record.summary else runs.KILLED
        if error:
            return [began, LogLine(at, "error", error)]
        return [began, LogLine(at, "info", "Its log has not been kept.")]


def page_address(store: Store, watch_id: str, typed: str) -> str:
    """The address of a page, which may be typed as it is shown, with its secrets hidden."""
    address = _typed_address(store, watch_id, typed)
    if (route := route_of(typed)) and watches.get(store, watch_id).settings.url:
        address += route
    if HIDDEN not in unquote(address):
        return address
    redactor, key = secrets.redactor(store, watch_id), page_key(address)
    stored = pages.urls_by_id(store, watch_id).values()
    return next((url for url in stored if page_key(redactor.address(url)) == key), address)


def _typed_address(store: Store, watch_id: str, typed: str) -> str:
    """A bare path is on the watch's site, or else on a target's."""
    watch = watches.get(store, watch_id)
    if not typed.startswith("/"):
        return start_address(typed)
    site, targets = watch.memory.home or watch.settings.url, [t.url for t in watch.settings.targets]
    found = [url for base in ([site] if site else targets) if (url := resolve(base, typed))]
    watched = set(map(key_without_route, targets))
    exact = {page_key(url): url for url in found if page_key(url) in watched}
    if len(exact) > 1:
        raise UsageError(f"Targets on several sites have the path {typed}; give the whole address.")
    return next(iter([*exact.values(), *found]), None) or start_address(typed)
