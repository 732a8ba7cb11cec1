"""The last steps of every run, also of one that crashed or could not begin."""

from __future__ import annotations

from contextlib import suppress

from watcher import clock
from watcher.config.schema import Settings
from watcher.errors import WatcherError, describe_error
from watcher.records import StoppedBy, Summary
from watcher.report import wording
from watcher.run import publishing
from watcher.run.alerts import HealthRecorder
from watcher.run.log import RunLog
from watcher.store import run_logs, runs
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.watches import feed_folders


def begin_numbered(store: Store, watch: StoredWatch, settings: Settings) -> int:
    """Number a new run. One before it that never ended counts against the watch's health."""
    last = runs.recent(store, watch.id, 1)
    number = runs.begin(store, watch.id, clock.stamp())
    if last and last[0].was_interrupted:
        HealthRecorder(store, watch, settings, number).interrupted()
    return number


def record_refusal(store: Store, watch: StoredWatch, settings: Settings, error: Exception) -> None:
    """Record and tell a run that could not begin, so that the watch does not look well."""
    with suppress(WatcherError):
        number = begin_numbered(store, watch, settings)
        message = describe_error(error)
        summary = Summary(watch=watch.id, run=number, stopped_by=StoppedBy.ERROR, error=message)
        runs.finish(store, summary, clock.stamp())
        log = RunLog()
        log.crashed(error)
        save_log(store, log, summary)
        health = HealthRecorder(store, watch, settings, number)
        health.send()
        if health.ended(message):
            health.send(to_failing=False)
        feed_folders.prepare(store, watch.id, settings)
        publishing.publish(store, watch, settings, summary)


def save_log(store: Store, log: RunLog, summary: Summary) -> None:
    for change in wording.fold_backfill(summary.changes):
        log.add("info", wording.headline(change), change.url)
    for warning in summary.warnings:
        log.add("warning", warning)
    if summary.error:
        log.add("error", summary.error)
    log.add("info", f"Ended: {wording.outcome(summary)}; {wording.coverage(summary)}.")
    run_logs.save(store, summary.watch, summary.run, log.lines)
