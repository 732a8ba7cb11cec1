"""Runs watches in the background, so that a run outlives the request that started it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from pathlib import Path

import msgspec

from watcher.api.running import RunProcess, record_refusal
from watcher.api.watches import get_watch
from watcher.errors import AlreadyRunningError, NotFoundError, WatcherError, describe_error
from watcher.model import Event, Summary

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5


class LiveRun:
    """A run that any number of requests may follow."""

    def __init__(self, watch_id: str) -> None:
        self.watch_id = watch_id
        self.error: WatcherError | None = None
        """Why it ended without a `done` event."""
        self._events: list[Event] = []
        self._ended = False
        self._cancelled = False
        self._process: RunProcess | None = None
        self._news = threading.Condition()

    def follow(self) -> Iterator[Event | None]:
        """Every event from the first, and None when there has been none for a while."""
        seen = 0
        while True:
            with self._news:
                if seen == len(self._events) and not self._ended:
                    self._news.wait(HEARTBEAT_SECONDS)
                fresh, ended = self._events[seen:], self._ended
            seen += len(fresh)
            yield from fresh
            if ended:
                return
            if not fresh:
                yield None

    def wait(self) -> Summary:
        """Raises WatcherError if the run could not begin."""
        with self._news:
            self._news.wait_for(lambda: self._ended)
        if self.error:
            raise self.error
        return msgspec.convert(self._events[-1].data, Summary)

    def cancel(self) -> None:
        with self._news:
            self._cancelled = True
            if self._process:
                self._process.cancel()

    def carry_out(self, db: Path) -> Event | None:
        """Returns the `done` event, to be told once the watch is free again."""
        with self._news:
            if self._cancelled:
                self.error = WatcherError("The run was cancelled before it began.")
                return None
            self._process = RunProcess.of(self.watch_id, {}, db)
        events = self._process.events()
        for event in events:
            if event.type == "done":
                events.close()
                return event
            with self._news:
                self._events.append(event)
                self._news.notify_all()
        return None

    def end(self, done: Event | None) -> None:
        with self._news:
            self._events += [done] if done else []
            self._ended = True
            self._news.notify_all()


class Runner:
    def __init__(self, db: Path, at_once: int) -> None:
        self._db = db
        self._places = threading.Semaphore(at_once)
        self._at_once = at_once
        self._live: dict[str, LiveRun] = {}
        self._lock = threading.Lock()

    def start(self, watch_id: str) -> LiveRun:
        """The run waits for a free place. Raises NotFoundError or AlreadyRunningError."""
        is_running = get_watch(watch_id, db=self._db).running
        with self._lock:
            if is_running or watch_id in self._live:
                raise AlreadyRunningError.of(watch_id)
            live = self._live[watch_id] = LiveRun(watch_id)
        threading.Thread(target=self._carry_out, args=(live,), daemon=True).start()
        return live

    def get(self, watch_id: str) -> LiveRun | None:
        """The watch's run, if this server is carrying it out or has queued it."""
        return self._live.get(watch_id)

    def has_room(self) -> bool:
        return len(self._live) < self._at_once

    def _carry_out(self, live: LiveRun) -> None:
        done = None
        try:
            with self._places:
                done = live.carry_out(self._db)
        except (AlreadyRunningError, NotFoundError) as error:
            live.error = error
        except Exception as error:
            live.error = (
                error if isinstance(error, WatcherError) else WatcherError(describe_error(error))
            )
            logger.warning("%s: %s", live.watch_id, live.error)
            # So that its health shows why, and its schedule does not start it again at once.
            record_refusal(live.watch_id, str(live.error), db=self._db)
        finally:
            with self._lock:
                del self._live[live.watch_id]
            live.end(done)

    def stop(self) -> None:
        """Cancel every run, and wait for them to end."""
        for live in (running := list(self._live.values())):
            live.cancel()
        for live in running:
            for _ in live.follow():
                pass
