"""Running a watch from Python. Each run has a process of its own, as Scrapy's reactor needs."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, Self

import msgspec

from watcher import errors
from watcher.api.jobs import Job, job_for
from watcher.records import Event, Summary
from watcher.run import ending
from watcher.store import runs, watches
from watcher.store.database import Store, StorePath

SECONDS_TO_STOP = 60


def run_watch(
    watch_id: str, overrides: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Summary:
    """Run a watch to its end. `overrides` are settings for this run alone.

    A run that fails still returns its summary, with `error` set. One that cannot begin raises
    UsageError or AlreadyRunningError.
    """
    with closing(stream_watch(watch_id, overrides, db=db)) as events:
        (done,) = (event for event in events if event.type == "done")
    return msgspec.convert(done.data, Summary)


def stream_watch(
    watch_id: str, overrides: Mapping[str, Any] | None = None, *, db: StorePath = None
) -> Generator[Event, None, None]:
    """Run a watch, yielding `watch`, `page`, `change` and `done` events. Closing cancels it."""
    return RunProcess.of(watch_id, overrides or {}, db).events()


class RunProcess:
    """The process of one run. It starts when its first event is asked for."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._cancelled = False
        self._process: subprocess.Popen[bytes] | None = None

    @classmethod
    def of(cls, watch_id: str, overrides: Mapping[str, Any], db: StorePath) -> Self:
        with Store(db) as store:
            return cls(job_for(store, watches.get(store, watch_id), overrides))

    def events(self) -> Generator[Event, None, None]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "watcher.api.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, _search_path()))},
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(msgspec.json.encode(self._job, enc_hook=os.fspath) + b"\n")
            process.stdin.flush()
            self._process = process
            if self._cancelled:
                self.cancel()
            for line in process.stdout:
                message = msgspec.json.decode(line)
                yield from _events(message["type"], message["data"])
                if message["type"] == "done":
                    return
            raise errors.WatcherError(
                f"The run's process ended early (exit code {process.wait()}); "
                "the next run will report what it missed."
            )
        finally:
            _end(process)

    def cancel(self) -> None:
        """From any thread. The events go on to their end."""
        self._cancelled = True
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()


def record_refusal(watch_id: str, error: str, *, db: StorePath = None) -> None:
    """For a run whose process ended before it could record its own failure."""
    with suppress(errors.WatcherError), Store(db) as store, runs.locked(store, watch_id):
        watch = watches.get(store, watch_id)
        ending.record_refusal(store, watch, watch.settings, errors.WatcherError(error))


def _search_path() -> list[str]:
    """The worker must find this copy of the package, however the caller found it."""
    package_parent = os.path.dirname(os.path.dirname(errors.__file__))  # noqa: PTH120
    installed = package_parent.endswith("-packages")
    return ["" if installed else package_parent, os.environ.get("PYTHONPATH", "")]


def _events(kind: Any, data: dict[str, Any]) -> Iterator[Event]:
    if kind == "error":
        raise getattr(errors, data["kind"], errors.WatcherError)(data["message"])
    if kind == "done":
        for change in data["changes"]:
            yield Event("change", change)
    yield Event(kind, data)


def _end(process: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            assert pipe
            pipe.close()
    try:
        process.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
