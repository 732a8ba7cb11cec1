"""Running a watch from Python. Runs are made in a child process, as Scrapy's reactor needs."""

import os
from collections.abc import Collection, Generator, Mapping
from contextlib import closing, suppress
from typing import Any

import msgspec

from watcher import clock, errors
from watcher.api.jobs import Job, all_jobs, job_for
from watcher.api.shared_runs import PooledRun, RunPool, with_changes
from watcher.records import Event, StoppedBy, Summary
from watcher.run import start
from watcher.store import runs, watches
from watcher.store.database import Store, StorePath
from watcher.subprocesses import Channel, WorkerDiedError, WorkerProcess
from watcher.watches.selection import select


def run_watch(
    watch_id: str, overrides: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Summary:
    """Run a watch to its end. `overrides` are settings for this run alone.

    A run that fails still returns its summary, with `error` set. One that cannot begin raises
    UsageError or AlreadyRunningError.
    """
    return _summary_in(stream_watch(watch_id, overrides, db=db))


def _summary_in(events: Generator[Event, None, None]) -> Summary:
    with closing(events):
        (done,) = (event for event in events if event.type == "done")
    return msgspec.convert(done.data, Summary)


def run_watches(
    ids: Collection[str] = (), *, tags: Collection[str] = (), db: StorePath = None
) -> list[Summary]:
    """Run, one after another, the watches with these ids or with any of these tags.

    A tag leaves out paused and dispatched watches. A run that cannot begin has `error` set too.
    """
    summaries, asked_at = [], clock.now()
    with closing(RunPool()) as pool:
        for watch_id in to_run(ids, tags, db):
            try:
                summaries.append(_summary_in(PooledRun(pool, watch_id, db, asked_at).events()))
            except errors.WatcherError as error:
                summaries.append(
                    Summary(watch=watch_id, run=0, stopped_by=StoppedBy.ERROR, error=str(error))
                )
    return summaries


def to_run(ids: Collection[str], tags: Collection[str], db: StorePath) -> list[str]:
    if tags and not ids:
        return [job.watch_id for job in all_jobs({}, db, only_due=False, tags=tags)]
    with Store(db) as store:
        return [watch.id for watch in select(store, ids, tags)]


def stream_watch(
    watch_id: str, overrides: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Generator[Event, None, None]:
    """Run a watch, yielding `watch`, `page`, `change` and `done` events. Closing cancels it."""
    return RunProcess(watch_id, overrides or {}, db).events()


class RunProcess:
    """One run in its own process, which starts when the first event is requested.

    Unlike a PooledRun, it takes overrides, needs no threads, and is never killed for being slow.
    """

    def __init__(
        self,
        watch_id: str,
        overrides: Mapping[str, Any],
        db: StorePath,
        *,
        side: Mapping[str, Any] | None = None,
    ) -> None:
        """With `side`, the run reads one side of a comparison in the place of the watch's site."""
        with Store(db) as store:
            self._job = job_for(store, watches.get(store, watch_id), overrides)
        if side:
            self._job.arguments["_side"] = side
        self._worker = WorkerProcess(background=False)

    def events(self) -> Generator[Event, None, None]:
        # As JSON, because the child may be unable to import the classes of the caller's values.
        job = msgspec.json.encode(self._job, enc_hook=os.fspath)
        try:
            with closing(self._worker.stream(_run_job, job)) as sent:
                for encoded in sent:
                    event = msgspec.json.decode(encoded, type=Event)
                    yield from with_changes(event)
                    if event.type == "done":
                        return
        except WorkerDiedError as error:
            raise errors.WatcherError(
                f"The run's process ended early (exit code {error.code}); "
                "the next run will report what it missed."
            ) from None
        except errors.WatcherError:
            raise
        except Exception as error:
            raise errors.WatcherError(errors.describe_error(error)) from error

    def cancel(self) -> None:
        """May be called from any thread. The remaining events are still yielded."""
        self._worker.cancel()


def _run_job(channel: Channel, job: bytes) -> None:
    """Runs in the child. The run is cancelled when its caller ends, so it never outlives it."""
    from watcher.api.engine import Batch

    def send(event: Event) -> None:
        channel.send(msgspec.json.encode(event))

    def cancel() -> None:
        with suppress(RuntimeError):  # The run has ended, and its event loop is closed.
            batch.cancel()

    batch = Batch(send)
    channel.on_cancel(cancel)
    (result,) = batch.run([msgspec.json.decode(job, type=Job)])
    if isinstance(result, errors.WatcherError):
        raise errors.as_public(result)
    send(Event("done", result.to_dict()))


def record_refusal(watch_id: str, error: str, *, db: StorePath = None) -> None:
    """For a run whose process ended before it could record its own failure."""
    with suppress(errors.WatcherError), Store(db) as store, runs.locked(store, watch_id):
        watch = watches.get(store, watch_id)
        start.record_refusal(store, watch, watch.settings, errors.WatcherError(error))
