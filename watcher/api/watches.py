"""Creating, reading, editing and deleting watches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from watcher.api import notifications
from watcher.config.cron import is_cron
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.config.schedule import next_due, parse_duration
from watcher.config.secrets import hide_secrets
from watcher.model import Health, PageRow, RunRecord, StoppedBy, Watch, timestamp
from watcher.provenance import services
from watcher.runs import clock
from watcher.runs import watches as making
from watcher.store import pages, placements, runs, watches
from watcher.store.database import Store, StorePath
from watcher.store.watches import StoredWatch

RETRY_INTERRUPTED_AFTER = timedelta(minutes=15)
RUNS_TO_LOOK_BACK = 5
MAX_SLACK = timedelta(seconds=30)
MIN_LATENESS = timedelta(seconds=1)
MAX_LATENESS = timedelta(hours=6)


def create_watch(
    url: str | None = None, settings: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Watch:
    """Store a new watch. Without an `id`, asking again for the same one returns it."""
    checked = making.checked({"url": url} if url else {}, parse_settings(settings or {}))
    with Store(db) as store:
        return describe(store, making.create(store, checked))


def get_watch(watch_id: str, *, db: StorePath = None) -> Watch:
    with Store(db) as store:
        return describe(store, watches.get(store, watch_id))


def list_watches(*, db: StorePath = None) -> list[Watch]:
    with Store(db) as store:
        return [describe(store, watch) for watch in watches.every(store)]


def edit_watch(watch_id: str, settings: Mapping[str, Any], *, db: StorePath = None) -> Watch:
    """Change the given settings and leave the rest. None resets one to its default."""
    return apply_edits(watch_id, [settings], db=db)


def apply_edits(watch_id: str, edits: Sequence[Mapping[str, Any]], *, db: StorePath) -> Watch:
    """Each is laid over the one before; all hold or none."""
    with Store(db) as store:
        with store.transaction():
            for edit in edits:
                making.edit(store, watch_id, edit)
        return describe(store, watches.get(store, watch_id))


def settings_in(config: str, overrides: Mapping[str, Any]) -> dict[str, Any]:
    return settings_to_dict(making.read_config(config, overrides))


def delete_watch(watch_id: str, *, db: StorePath = None) -> None:
    """Delete a watch with all its history. Its feed folder is left as it is."""
    with Store(db) as store:
        watches.get(store, watch_id)
        with runs.locked(store, watch_id):
            watches.delete(store, watch_id)


def list_pages(watch_id: str, *, only_changes: bool = False, db: StorePath = None) -> list[PageRow]:
    with Store(db) as store:
        watches.get(store, watch_id)
        last = last_run(store, watch_id)
        return list(pages.rows(store, watch_id, last.run if last and only_changes else None))


def last_run(store: Store, watch_id: str) -> RunRecord | None:
    return next((run for run in runs.recent(store, watch_id, 2) if run.finished_at), None)


def due_at(store: Store, watch: StoredWatch) -> datetime | None:
    if watch.settings.schedule is None or watch.settings.paused:
        return None
    placement, newest = placements.find(store, watch.id), runs.recent(store, watch.id, 1)
    last = placement.dispatched_at if placement else newest[0].started_at if newest else None
    if last is None:
        return min(datetime.fromisoformat(watch.created_at), clock.now())
    started = datetime.fromisoformat(last)
    if started > clock.now():
        # The clock was set back.
        return clock.now()
    due = next_due(watch.settings.schedule, started)
    if placement is None and _was_interrupted(newest[0]):
        return min(due, started + RETRY_INTERRUPTED_AFTER)
    return due


def _was_interrupted(run: RunRecord) -> bool:
    return run.summary is None or run.summary.stopped_by is StoppedBy.CANCELLED


def due_watches(*, db: StorePath = None, on_nodes: bool = False) -> list[str]:
    """The ids of the watches to run now, the longest waiting first."""
    due = {}
    with Store(db) as store:
        for watch in watches.every(store):
            when = (
                due_at(store, watch) if on_nodes or not placements.find(store, watch.id) else None
            )
            if (
                when
                and when - _slack(watch) <= clock.now()
                and not runs.is_running(store, watch.id)
            ):
                due[watch.id] = when
    return sorted(due, key=due.__getitem__)


def _slack(watch: StoredWatch) -> timedelta:
    """Or a watch due every hour, asked every hour, would often be a second short."""
    schedule = watch.settings.schedule
    if schedule is None or is_cron(schedule):
        return timedelta()
    return min(parse_duration(schedule) / 20, MAX_SLACK)


def open_store_at(db: StorePath) -> Path:
    """Where the store is, once it is known to open."""
    with Store(db) as store:
        return store.path


def describe(store: Store, watch: StoredWatch) -> Watch:
    last, due = last_run(store, watch.id), due_at(store, watch)
    running = runs.is_running(store, watch.id)
    health, problem = _health(store, watch, None if running else due, running)
    waiting = services.waiting(store, watch.id, watch.settings)
    return Watch(
        id=watch.id,
        url=watch.settings.url,
        settings=hide_secrets(settings_to_dict(watch.settings)),
        created_at=watch.created_at,
        feed_dir=str(making.feed_folder(store, watch.id, watch.settings)),
        pages=pages.count(store, watch.id),
        health=health,
        problem=problem,
        running=running,
        paused=watch.settings.paused,
        waiting=[each.to_dict() for each in (*waiting, *notifications.waiting(store, watch.id))],
        last_run=last,
        next_run=timestamp(due) if due else None,
    )


def _health(
    store: Store, watch: StoredWatch, due: datetime | None, running: bool
) -> tuple[Health, str | None]:
    placement = placements.find(store, watch.id)
    if placement and placement.error:
        return Health.FAILING, placement.error
    recent = runs.recent(store, watch.id, RUNS_TO_LOOK_BACK)
    if recent and not recent[0].finished_at and not running:
        return Health.FAILING, "The last run was killed before it could finish."
    # A cancelled run says nothing of how the watch is doing.
    last = next((run.summary for run in recent if not _was_interrupted(run)), None)
    if last and last.error:
        return Health.FAILING, last.error
    if due and watch.settings.schedule:
        # Cron is never punctual: a watch is overdue once it has missed half an interval.
        lateness = (next_due(watch.settings.schedule, due) - due) / 2
        if clock.now() > due + min(max(lateness, MIN_LATENESS), MAX_LATENESS):
            return Health.OVERDUE, f"It was due at {timestamp(due)}."
    return Health.OK if last or placement else Health.NEW, None


def fetch_settings(watch_id: str, *, db: StorePath = None) -> dict[str, Any]:
    """A watch's settings with their secrets, for fetching as it would. Never to be shown."""
    with Store(db) as store:
        return settings_to_dict(watches.get(store, watch_id).settings)
