"""When a watch is next due."""

from datetime import datetime, timedelta

from watcher import clock
from watcher.config.schedule import checked_schedule, is_cron, next_due, parse_duration
from watcher.errors import UsageError
from watcher.store import runs, watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch

RETRY_INTERRUPTED_AFTER = timedelta(minutes=15)
FALLBACK_SCHEDULE = "1d"
"""For a schedule that cannot be read here, such as one with a zone that this machine lacks."""
MAX_SLACK = timedelta(seconds=30)


def due_at(store: Store, watch: StoredWatch) -> datetime | None:
    if watch.settings.schedule is None or watch.settings.paused:
        return None
    placement, newest = watches.find_placement(store, watch.id), runs.recent(store, watch.id, 1)
    last = placement.dispatched_at if placement else newest[0].started_at if newest else None
    if last is None:
        return min(datetime.fromisoformat(watch.created_at), clock.now())
    started = datetime.fromisoformat(last)
    if started > clock.now():
        # The clock was set back.
        return clock.now()
    due = next_due(schedule_of(watch), started)
    if placement is None and newest[0].was_interrupted:
        return min(due, started + RETRY_INTERRUPTED_AFTER)
    return due


def schedule_of(watch: StoredWatch) -> str:
    schedule = watch.settings.schedule
    return schedule if schedule and not schedule_error(watch) else FALLBACK_SCHEDULE


def schedule_error(watch: StoredWatch) -> UsageError | None:
    try:
        checked_schedule(watch.settings.schedule or "off")
    except UsageError as error:
        return error
    return None


def due_since(store: Store, watch: StoredWatch) -> datetime | None:
    """None unless it is to be run now."""
    when = due_at(store, watch)
    return when if when and when - _slack(watch) <= clock.now() else None


def _slack(watch: StoredWatch) -> timedelta:
    """How early a watch may run. An hourly cron job is often a second early for an hourly watch."""
    schedule = schedule_of(watch)
    if is_cron(schedule):
        return timedelta()
    return min(parse_duration(schedule) / 20, MAX_SLACK)
