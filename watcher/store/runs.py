"""Runs, and the lock that lets a watch have one at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from watcher.errors import AlreadyRunningError, UsageError
from watcher.records import RunRecord, StoppedBy, Summary
from watcher.store import secrets
from watcher.store.codec import to_json
from watcher.store.database import Store

# Long enough to outlast someone who only looks whether the lock is held.
LOCK_WAIT_SECONDS = 0.2

KILLED = "The run was killed before it could finish."

_SELECT = "SELECT run, started_at, finished_at, summary FROM runs WHERE watch = ?"


@contextmanager
def locked(store: Store, watch_id: str, wait: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
    """Hold the watch's lock. The system lets go of it when its holder dies."""
    folder = Path(f"{store.path}-locks")
    try:
        folder.mkdir(exist_ok=True)
        held = FileLock(folder / f"{watch_id}.lock", thread_local=False)
        held.acquire(timeout=wait)
    except Timeout:
        raise AlreadyRunningError.of(watch_id) from None
    except OSError as error:
        raise UsageError(
            f"The store's folder {folder.parent} cannot be written ({error.strerror}); "
            "name a store that you can write with --db or WATCHER_DB."
        ) from error
    try:
        yield
    finally:
        held.release()


def is_running(store: Store, watch_id: str) -> bool:
    newest = recent(store, watch_id, limit=1)
    if not newest or newest[0].finished_at:
        return False
    try:
        with locked(store, watch_id, wait=0):
            return False
    except AlreadyRunningError:
        return True


def begin(store: Store, watch_id: str, started_at: str) -> int:
    """Number a new run. The caller holds the lock, so an unfinished run before it has died."""
    with store.transaction():
        newest = recent(store, watch_id, limit=1)
        if newest and not newest[0].finished_at:
            died = Summary(
                watch=watch_id,
                run=newest[0].run,
                stopped_by=StoppedBy.ERROR,
                error=KILLED,
            )
            finish(store, died, newest[0].started_at)
        number = newest[0].run + 1 if newest else 1
        store.db.table("runs").insert({"watch": watch_id, "run": number, "started_at": started_at})
    return number


def finish(store: Store, summary: Summary, finished_at: str) -> None:
    with store.transaction():
        store.db.table("runs").update(
            (summary.watch, summary.run),
            {
                "finished_at": finished_at,
                "stopped_by": summary.stopped_by,
                "error": summary.error,
                "summary": to_json(replace(summary, changes=[])),
            },
        )


def recent(store: Store, watch_id: str, limit: int, offset: int = 0) -> list[RunRecord]:
    """Newest first."""
    rows = store.execute(f"{_SELECT} ORDER BY run DESC LIMIT ? OFFSET ?", [watch_id, limit, offset])
    found = [_record(row) for row in rows]
    return secrets.redactor(store, watch_id).record(found)


def _record(row: Any) -> RunRecord:
    run, started_at, finished_at, summary = row
    decoded = msgspec.json.decode(summary, type=Summary) if summary else None
    return RunRecord(run=run, started_at=started_at, finished_at=finished_at, summary=decoded)


def last_finished_by(store: Store, watch_id: str, moment: str) -> int:
    """The last run that had ended by then; 0 if none had."""
    sql = "SELECT max(run) FROM runs WHERE watch = ? AND finished_at <= ?"
    return int(store.value(sql, [watch_id, moment]) or 0)
