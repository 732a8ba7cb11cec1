"""Runs watches in the background: those that a request starts, and those that are due."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec
from apscheduler.schedulers.background import BackgroundScheduler

from watcher import clock
from watcher.api.digests import send_due_digests
from watcher.api.health import due_watches
from watcher.api.ordering import by_host
from watcher.api.running import RunProcess, record_refusal
from watcher.api.shared_runs import PooledRun, RunPool
from watcher.api.watches import get_watch
from watcher.errors import (
    SERVER_FAILED,
    AlreadyRunningError,
    CancelledError,
    NotDueError,
    NotFoundError,
    UsageError,
    WatcherError,
)
from watcher.records import Event, Summary

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
RETRY_SECONDS = 60
TICK_SECONDS = 1
BACKLOG_SECONDS = 10

Prepare = Callable[[], RunProcess | PooledRun]


class LiveRun:
    """A run that any number of requests may follow."""

    def __init__(self, watch_id: str, on_cancel: Callable[[], None]) -> None:
        self.watch_id = watch_id
        self._on_cancel = on_cancel
        self.error: WatcherError | None = None
        """Why it ended without a `done` event."""
        self._events: list[Event] = []
        self._ended = False
        self.is_cancelled = False
        self._process: RunProcess | PooledRun | None = None
        self._changed = threading.Condition()

    def follow(self) -> Iterator[Event | None]:
        """Every event from the first, and None when there has been none for a while."""
        seen = 0
        while True:
            with self._changed:
                if seen == len(self._events) and not self._ended:
                    self._changed.wait(HEARTBEAT_SECONDS)
                fresh, ended = self._events[seen:], self._ended
            seen += len(fresh)
            yield from fresh
            if ended:
                return
            if not fresh:
                yield None

    def wait(self) -> Summary:
        """Raises WatcherError if the run could not begin."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended)
        if self.error:
            raise self.error
        return msgspec.convert(self._events[-1].data, Summary)

    def cancel(self) -> None:
        with self._changed:
            self.is_cancelled = True
            if self._process:
                self._process.cancel()
        self._on_cancel()

    def run(self, prepare: Prepare) -> Event | None:
        """Returns the `done` event, which followers get only once the watch is free again."""
        with self._changed:
            if self.is_cancelled:
                raise CancelledError("The run was cancelled before it began.")
            self._process = prepare()
        events = self._process.events()
        for event in events:
            if event.type == "done":
                events.close()
                return event
            with self._changed:
                self._events.append(event)
                self._changed.notify_all()
        return None

    def end(self, done: Event | None) -> None:
        with self._changed:
            self._events += [done] if done else []
            self._ended = True
            self._changed.notify_all()


class Runner:
    def __init__(self, db: Path, at_once: int) -> None:
        self._db = db
        self.at_once = at_once
        self._live: dict[str, LiveRun] = {}
        """In order of arrival. The first `at_once` are running, and the rest wait."""
        self._pool = RunPool()
        self._due: deque[str] = deque()
        """They are not queued, so that a run that someone asks for comes before them."""
        self._due_until = 0.0
        self._retry_after: dict[str, float] = {}
        self._is_closed = False
        self._queue_changed = threading.Condition()

    def start(self, watch_id: str, *, is_one_of_many: bool = False) -> LiveRun:
        """The run waits for its turn. Raises NotFoundError or AlreadyRunningError."""
        is_running = get_watch(watch_id, db=self._db).running
        with self._queue_changed:
            if is_running or watch_id in self._live:
                raise AlreadyRunningError.of(watch_id)
            if is_one_of_many:
                pooled = partial(PooledRun, self._pool, watch_id, self._db, clock.now())
                return self._queue(watch_id, pooled)
            return self._queue(watch_id, partial(RunProcess, watch_id, {}, self._db))

    def run_due(self, watch_ids: Iterable[str]) -> None:
        """Start each as soon as there is room, until the list is too old to be trusted."""
        with self._queue_changed:
            self._due, self._due_until = deque(watch_ids), time.monotonic() + BACKLOG_SECONDS
            self._fill_room()

    def _fill_room(self) -> None:
        if self._is_closed or time.monotonic() > self._due_until:
            self._due.clear()
        while self._due and self.has_room():
            if not self._must_wait(watch_id := self._due.popleft()):
                self._queue(watch_id, partial(PooledRun, self._pool, watch_id, self._db))

    def _queue(self, watch_id: str, prepare: Prepare) -> LiveRun:
        live = self._live[watch_id] = LiveRun(watch_id, self._wake)
        live.is_cancelled = self._is_closed
        threading.Thread(target=self._run, args=(live, prepare), daemon=True).start()
        return live

    def get(self, watch_id: str) -> LiveRun | None:
        """The watch's run, if this server is carrying it out or has queued it."""
        return self._live.get(watch_id)

    def has_room(self) -> bool:
        return len(self._live) < self.at_once

    def _must_wait(self, watch_id: str) -> bool:
        """Whether it is under way, or has just failed to begin, which may not be recorded."""
        return watch_id in self._live or time.monotonic() < self._retry_after.get(watch_id, 0)

    def _wake(self) -> None:
        with self._queue_changed:
            self._queue_changed.notify_all()

    def _run(self, live: LiveRun, prepare: Prepare) -> None:
        done = None
        try:
            with self._queue_changed:
                self._queue_changed.wait_for(
                    lambda: live.is_cancelled or live.watch_id in islice(self._live, self.at_once)
                )
            done = live.run(prepare)
        except (AlreadyRunningError, NotDueError, NotFoundError, CancelledError) as error:
            live.error = error
        except Exception as error:
            self._note_failure(live, error)
        finally:
            with self._queue_changed:
                del self._live[live.watch_id]
                self._fill_room()
                if not self._live:
                    self._pool.stores.close()
                self._queue_changed.notify_all()
            live.end(done)

    def _note_failure(self, live: LiveRun, error: Exception) -> None:
        if isinstance(error, WatcherError):
            logger.warning("%s: %s", live.watch_id, error)
            live.error = error
        else:
            logger.error("%s could not be run", live.watch_id, exc_info=error)
            live.error = WatcherError(SERVER_FAILED)
        self._retry_after[live.watch_id] = time.monotonic() + RETRY_SECONDS
        if not isinstance(error, UsageError):
            record_refusal(live.watch_id, str(live.error), db=self._db)

    def close(self) -> None:
        """Cancel every run, and any that is asked for later."""
        with self._queue_changed:
            self._is_closed = True
            running = list(self._live.values())
        for live in running:
            live.cancel()

    def stop(self) -> None:
        """Close, and wait for the runs to end."""
        self.close()
        with self._queue_changed:
            self._queue_changed.wait_for(lambda: not self._live)
        self._pool.close()


def start_due(runner: Runner, db: Path) -> None:
    """The store says what is due, so runs made by cron count, and downtime costs one late run."""
    if runner.has_room():
        runner.run_due(by_host(due_watches(db=db), 2 * runner.at_once, db))


def send_digests(db: Path) -> None:
    for result in send_due_digests(db=db):
        if result.error:
            logger.warning("The digest %s is not delivered. %s", result.digest, result.error)


def start_scheduler(runner: Runner, db: Path) -> BackgroundScheduler:
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC)
    scheduler.add_job(
        start_due, "interval", [runner, db], seconds=TICK_SECONDS, misfire_grace_time=None
    )
    scheduler.add_job(send_digests, "interval", [db], seconds=TICK_SECONDS, misfire_grace_time=None)
    scheduler.start()
    return scheduler
