"""Starts the watches that are due.

Whether one is due is read from the store, so runs made by cron count, and downtime of any length
leaves one run to catch up on.
"""

import logging
from contextlib import suppress
from datetime import UTC
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from watcher.api.health import due_watches
from watcher.errors import AlreadyRunningError, NotFoundError
from watcher.web.runner import Runner

TICK_SECONDS = 1


def start_due(runner: Runner, db: Path) -> None:
    for watch_id in due_watches(db=db) if runner.has_room() else ():
        if runner.has_room() and not runner.must_wait(watch_id):
            with suppress(AlreadyRunningError, NotFoundError):
                runner.start(watch_id)


def start_scheduler(runner: Runner, db: Path) -> BackgroundScheduler:
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC)
    scheduler.add_job(
        start_due, "interval", [runner, db], seconds=TICK_SECONDS, misfire_grace_time=None
    )
    scheduler.start()
    return scheduler
