"""Small watches share a child process, because starting one costs far more than their runs.

If that process dies or stops answering, each run that was in it is made again in a process of its
own. That shows which watch was to blame, and that watch runs alone for a week.
"""

import logging
import threading
from collections.abc import Generator
from contextlib import suppress
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue
from time import monotonic

import msgspec

from watcher import clock
from watcher.api.jobs import Job, job_for
from watcher.errors import CancelledError, WatcherError, describe_error
from watcher.records import Event
from watcher.store import pages, runs, watches
from watcher.store.database import Store, StorePath
from watcher.store.pool import StorePool
from watcher.subprocesses import Channel, WorkerDiedError, WorkerProcess
from watcher.utils import timestamp

logger = logging.getLogger(__name__)

MAX_PAGES_TO_SHARE = 100
OPEN_SECONDS = 60
"""How long a process takes new runs, so that it does not grow for ever."""
IDLE_SECONDS = 5
BUSY_SECONDS = 2
"""A process that has been silent this long takes no more runs."""
STALLED_SECONDS = 10
"""One that has been silent this long is killed, if anyone but its one run is waiting for it."""
HUNG_SECONDS = 600
"""One that has been silent this long is killed in any case."""
TICK_SECONDS = 0.5
ALONE_FOR = timedelta(days=7)


class LostRunError(WatcherError):
    """The process ended before the run did."""


Inbox = SimpleQueue[bytes | WatcherError]


class BatchProcess:
    """The parent's side of an OpenBatch."""

    def __init__(self, *, is_shared: bool) -> None:
        self.is_shared = is_shared
        self.blamed: set[str] = set()
        """The watches that were alone in it when it stalled or died."""
        self._worker = WorkerProcess(background=False)
        self._inboxes: dict[str, Inbox] = {}
        self._taken: set[str] = set()
        self._cancelled: set[str] = set()
        self._outbox: SimpleQueue[Job | str | None] = SimpleQueue()
        self._open_until = monotonic() + OPEN_SECONDS
        self._silent_seconds = 0.0
        self._is_hung = False
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)

    def submit(self, job: Job) -> Inbox | None:
        """None if it takes no more runs. The first is always taken."""
        with self._lock:
            if not self._taken:
                self._reader.start()
            # A watch's next run must not be given the replies that its last run got.
            elif job.watch_id in self._taken or not self._is_open():
                return None
            self._taken.add(job.watch_id)
            inbox = self._inboxes[job.watch_id] = Inbox()
            self._outbox.put(job)
        return inbox

    def cancel(self, watch_id: str) -> None:
        self._cancelled.add(watch_id)
        self._outbox.put(watch_id)

    def close(self) -> None:
        """Cancel its runs, and wait for it to end."""
        self._cancelled |= self._taken
        self._outbox.put(None)
        self._reader.join()

    def is_alive(self) -> bool:
        return self._reader.is_alive()

    def _is_open(self) -> bool:
        is_answering = self._silent_seconds < BUSY_SECONDS
        return self.is_shared and is_answering and monotonic() < self._open_until

    def _read(self) -> None:
        writer = threading.Thread(target=self._write, daemon=True)
        how = "ended early"
        try:
            for message in self._worker.stream(_serve, self.is_shared):
                self._silent_seconds = 0
                if writer.ident is None:
                    writer.start()
                if message:
                    self._deliver(*message)
        except WorkerDiedError as error:
            how = "stopped answering" if self._is_hung else f"ended early (exit code {error.code})"
        except Exception as error:
            how = f"failed ({describe_error(error)})"
        with self._lock:
            self._open_until = 0
            self._blame()
            message = f"The run's process {how}; the next run will report what it missed."
            for inbox in self._inboxes.values():
                inbox.put(LostRunError(message))

    def _deliver(self, watch_id: str, sent: bytes | WatcherError, is_last: bool) -> None:
        with self._lock:
            (self._inboxes.pop(watch_id) if is_last else self._inboxes[watch_id]).put(sent)

    def _write(self) -> None:
        """Passes messages on, and ends the process when it is idle or does not answer."""
        idle_seconds = 0.0
        while self.is_alive():
            try:
                if (message := self._outbox.get(timeout=TICK_SECONDS)) is None:
                    self._worker.cancel()
                else:
                    self._worker.send(message)
                idle_seconds = 0
            except Empty:
                with self._lock:
                    # Ticks are counted, so that a machine's sleep is not taken for silence.
                    self._silent_seconds += TICK_SECONDS
                    idle_seconds = 0 if self._inboxes else idle_seconds + TICK_SECONDS
                    if self._silent_seconds >= STALLED_SECONDS:
                        self._stalled()
                    elif idle_seconds and (idle_seconds >= IDLE_SECONDS or not self._is_open()):
                        self._open_until = 0
                        self._worker.cancel()

    def _stalled(self) -> None:
        self._blame()
        may_be_working = len(self._inboxes) == 1 and self._cancelled.isdisjoint(self._inboxes)
        if not may_be_working or self._silent_seconds >= HUNG_SECONDS:
            self._is_hung = True
            self._worker.kill()

    def _blame(self) -> None:
        if len(self._inboxes) == 1:
            self.blamed.update(self._inboxes)


def _serve(channel: Channel, is_shared: bool) -> None:
    """Runs in the child."""
    from watcher.api.open_batch import OpenBatch

    OpenBatch(channel, is_shared=is_shared).serve()


class RunPool:
    """Finds each run a process."""

    def __init__(self) -> None:
        self.stores = StorePool()
        self._processes: list[BatchProcess] = []
        self._lock = threading.Lock()

    def submit(self, job: Job, *, is_shared: bool) -> tuple[BatchProcess, Inbox]:
        with self._lock:
            self._processes = [each for each in self._processes if each.is_alive()]
            for process in reversed(self._processes) if is_shared else ():
                if inbox := process.submit(job):
                    return process, inbox
            process = BatchProcess(is_shared=is_shared)
            self._processes.append(process)
            inbox = process.submit(job)
            assert inbox
            return process, inbox

    def close(self) -> None:
        for process in self._processes:
            process.close()
        self.stores.close()


class PooledRun:
    """One run in a pool. It starts when its first event is asked for."""

    def __init__(
        self, pool: RunPool, watch_id: str, db: StorePath, asked_at: datetime | None = None
    ) -> None:
        """It uses no reply from before `asked_at`. Without that, it runs only if it is due."""
        with pool.stores.open(db) as store:
            watch = watches.get(store, watch_id)
            self._job = job_for(store, watch, {}, only_due=asked_at is None)
            self._job.arguments["_asked_at"] = asked_at
            self._may_share = (
                watch.memory.alone_until < clock.stamp()
                and watch.settings.render != "always"
                and pages.count(store, watch_id) <= MAX_PAGES_TO_SHARE
            )
        self._pool, self._id, self._db = pool, watch_id, db
        self._process: BatchProcess | None = None
        self._is_cancelled = self._has_begun = False

    def events(self) -> Generator[Event, None, None]:
        """A run that is made again sends its events again, from `watch`."""
        began_at = clock.stamp()
        try:
            yield from self._attempt(is_shared=self._may_share)
            return
        except LostRunError:
            if not self._may_share or self._is_to_blame():
                raise
        with Store(self._db) as store, runs.locked(store, self._id, wait=STALLED_SECONDS):
            last = next(iter(runs.recent(store, self._id, 1)), None)
            if last and last.started_at >= began_at:
                if last.finished_at:
                    # It is no longer due, but its alerts may be unsent.
                    self._job.arguments["_only_due"] = False
                else:
                    runs.forget(store, self._id, last.run)
        if self._is_cancelled:
            raise CancelledError("The run was cancelled; the next one will report what it missed.")
        yield from self._attempt(is_shared=False)

    def cancel(self) -> None:
        """From any thread. The events go on to their end."""
        self._is_cancelled = True
        if self._process:
            self._process.cancel(self._id)

    def _attempt(self, *, is_shared: bool) -> Generator[Event, None, None]:
        self._process, inbox = self._pool.submit(self._job, is_shared=is_shared)
        if self._is_cancelled:
            self.cancel()
        try:
            while isinstance(sent := inbox.get(), bytes):
                self._has_begun, event = True, msgspec.json.decode(sent, type=Event)
                yield from with_changes(event)
                if event.type == "done":
                    return
            raise sent
        finally:
            if self._may_share and self._is_to_blame():
                self._run_alone_for_a_time()

    def _is_to_blame(self) -> bool:
        return self._has_begun and self._process is not None and self._id in self._process.blamed

    def _run_alone_for_a_time(self) -> None:
        logger.warning("%s stalled or ended its process, so it runs alone for a week.", self._id)
        with suppress(WatcherError), Store(self._db) as store, runs.locked(store, self._id):
            memory = watches.get(store, self._id).memory
            memory.alone_until = timestamp(clock.now() + ALONE_FOR)
            watches.save_memory(store, self._id, memory)


def with_changes(event: Event) -> list[Event]:
    """The `change` events come just before `done`, which holds them."""
    changes = event.data["changes"] if event.type == "done" else ()
    return [*(Event("change", each) for each in changes), event]
