"""When a watch is next due."""

import time
from datetime import datetime, timedelta
from functools import lru_cache

from watcher import clock
from watcher.config.schedule import checked_schedule, is_cron, next_due, parse_duration
from watcher.errors import UsageError
from watcher.store import listing
from watcher.store.database import Store
from watcher.store.listing import Timing
from watcher.store.watches import StoredWatch

RETRY_INTERRUPTED_AFTER = timedelta(minutes=15)
FALLBACK_SCHEDULE = "1d"
"""For a schedule that cannot be read here, such as one with a zone that this machine lacks."""
MAX_SLACK = timedelta(seconds=30)
MIN_LATENESS = timedelta(seconds=1)
MAX_LATENESS = timedelta(hours=6)

# The scheduler asks about every watch each second, and a cron line is slow to follow.
_CACHED = 20_000


def due_at(timing: Timing, now: datetime) -> datetime | None:
    if timing.schedule is None or timing.paused:
        return None
    if timing.started_at is None:
        return min(datetime.fromisoformat(timing.created_at), now)
    started = datetime.fromisoformat(timing.started_at)
    if started > now:
        # The clock was set back.
        return now
    due = _next_due(timing.schedule, started, time.tzname)
    return min(due, started + RETRY_INTERRUPTED_AFTER) if timing.was_interrupted else due


def due_by(timing: Timing, now: datetime) -> datetime | None:
    """When it is due, or None unless it is to be run now."""
    when = due_at(timing, now)
    return when if when and when - _slack(timing.schedule) <= now else None


def due_since(store: Store, watch: StoredWatch) -> datetime | None:
    """`due_by` for one watch."""
    found = listing.timings(store, [watch.id])
    return due_by(found[0], clock.now()) if found else None


def is_overdue(timing: Timing, now: datetime) -> bool:
    """A cron job may be late, so a watch is overdue only after half an interval more."""
    due = due_at(timing, now)
    if due is None or due > now:
        return False
    lateness = (_next_due(timing.schedule, due, time.tzname) - due) / 2
    return now > due + min(max(lateness, MIN_LATENESS), MAX_LATENESS)


@lru_cache(_CACHED)
def schedule_error(schedule: str | None) -> str | None:
    try:
        checked_schedule(schedule or "off")
    except UsageError as error:
        return str(error)
    return None


def _readable(schedule: str | None) -> str:
    return schedule if schedule and not schedule_error(schedule) else FALLBACK_SCHEDULE


@lru_cache(_CACHED)
def _next_due(schedule: str | None, last: datetime, _zone: tuple[str, str]) -> datetime:
    """The machine's zone is in the cache's key, since a cron line may depend on it."""
    return next_due(_readable(schedule), last)


@lru_cache(_CACHED)
def _slack(schedule: str | None) -> timedelta:
    """How early a watch may run. An hourly cron job is often a second early for an hourly watch."""
    schedule = _readable(schedule)
    if is_cron(schedule):
        return timedelta()
    return min(parse_duration(schedule) / 20, MAX_SLACK)
