"""How a watch is doing, and when it is due."""

from __future__ import annotations

from datetime import datetime, timedelta

from watcher.api import notifications
from watcher.config.cron import is_cron
from watcher.config.parse import settings_to_dict
from watcher.config.schedule import next_due, parse_duration
from watcher.config.secrets import hide_secrets
from watcher.model import Health, RunRecord, StoppedBy, Watch, timestamp
from watcher.provenance import services
from watcher.runs import clock, making
from watcher.store import pages, placements, runs, watches
from watcher.store.database import Store, StorePath
from watcher.store.watches import StoredWatch

RETRY_INTERRUPTED_AFTER = timedelta(minutes=15)
RUNS_TO_LOOK_BACK = 5
MAX_SLACK = timedelta(seconds=30)
MIN_LATENESS = timedelta(seconds=1)
MAX_LATENESS = timedelta(hours=6)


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


def describe(store: Store, watch: StoredWatch) -> Watch:
    last, due = last_run(store, watch.id), due_at(store, watch)
    running = runs.is_running(store, watch.id)
    health, problem = _health(store, watch, None if running else due, running)
    waiting = services.waiting(store, watch.id, watch.settings)
    placement = placements.find(store, watch.id)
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
        node=placement.node if placement else None,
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
