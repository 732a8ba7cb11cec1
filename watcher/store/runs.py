"""Runs, their logs, what they held back, and the lock that allows one run at a time."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import msgspec

from watcher.errors import AlreadyRunningError, UsageError
from watcher.records import HeldBack, LogLine, RunRecord, StoppedBy, Summary
from watcher.store import secrets
from watcher.store.codec import compress, decompress, from_row, to_json, to_row
from watcher.store.database import Store

# `is_running` takes the lock for a moment. This wait is longer than that.
LOCK_WAIT_SECONDS = 0.2

LOGS_KEPT = 100

KILLED = "The run was killed before it could finish."


@contextmanager
def locked(store: Store, name: str, wait: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
    """Hold a watch's lock, or with a name like `ID+outbox` the lock of other work for it.

    The system releases it when its holder dies.
    """
    # It is slow to import, and the commands that only read seldom need it.
    from filelock import FileLock, Timeout

    folder = Path(f"{store.path}-locks")
    try:
        folder.mkdir(exist_ok=True)
        held = FileLock(folder / f"{name}.lock", thread_local=False)
        held.acquire(timeout=wait)
    except Timeout:
        raise AlreadyRunningError.of(name) from None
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
    sql = "SELECT finished_at IS NULL FROM runs WHERE watch = ? ORDER BY run DESC LIMIT 1"
    if not store.value(sql, [watch_id]):
        return False
    try:
        with locked(store, watch_id, wait=0):
            return False
    except AlreadyRunningError:
        return True


def begin(store: Store, watch_id: str, started_at: str) -> int:
    """Number a new run. The caller holds the lock, so an unfinished run before it has died."""
    # A run that a power cut undoes here has recorded and told nothing.
    with store.unsynced_transaction():
        sql = "SELECT run, started_at, finished_at FROM runs WHERE watch = ? ORDER BY run DESC"
        last, began, ended = store.execute(f"{sql} LIMIT 1", [watch_id]).fetchone() or (0, "", "")
        if last and not ended:
            died = Summary(watch=watch_id, run=last, stopped_by=StoppedBy.ERROR, error=KILLED)
            finish(store, died, began)
        sql = "INSERT INTO runs (watch, run, started_at) VALUES (?, ?, ?)"
        store.execute(sql, [watch_id, last + 1, started_at])
    return int(last + 1)


def forget(store: Store, watch_id: str, run: int) -> None:
    """As if an unfinished run had never begun. The caller holds the lock."""
    store.table("runs").delete((watch_id, run))


def finish(store: Store, summary: Summary, finished_at: str) -> None:
    ending = finished_at, summary.stopped_by, summary.error, to_json(replace(summary, changes=[]))
    with store.transaction():
        store.execute(
            "UPDATE runs SET finished_at = ?, stopped_by = ?, error = ?, summary = ?"
            " WHERE watch = ? AND run = ?",
            [*ending, summary.watch, summary.run],
        )


def recent(store: Store, watch_id: str, limit: int, offset: int = 0) -> list[RunRecord]:
    """Newest first."""
    rows = store.table("runs").rows_where(
        "watch = ?", [watch_id], order_by="run DESC", limit=int(limit), offset=int(offset)
    )
    found = [from_row(RunRecord, row, "summary") for row in rows]
    return secrets.redactor(store, watch_id).record(found)


def last_finished_by(store: Store, watch_id: str, moment: str) -> int:
    """The last run that had ended by then; 0 if none had."""
    sql = "SELECT max(run) FROM runs WHERE watch = ? AND finished_at <= ?"
    return int(store.value(sql, [watch_id, moment]) or 0)


class RunOutcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    CANCELLED = "cancelled"


def save_log(store: Store, watch_id: str, run: int, lines: Iterable[LogLine]) -> None:
    # A line at a time, since each change has one.
    text = bytearray(b"[")
    for line in lines:
        text += b"," * (len(text) > 1) + msgspec.json.encode(line)
    text += b"]"
    packed = compress(text)
    with store.unsynced_transaction():
        store.execute(
            "DELETE FROM run_logs WHERE watch = ? AND run <= ?", [watch_id, run - LOGS_KEPT]
        )
        store.execute("INSERT OR REPLACE INTO run_logs VALUES (?, ?, ?)", [watch_id, run, packed])


def log(store: Store, watch_id: str, run: int) -> list[LogLine] | None:
    packed = store.value("SELECT zstd FROM run_logs WHERE watch = ? AND run = ?", [watch_id, run])
    return msgspec.json.decode(decompress(packed), type=list[LogLine]) if packed else None


def add_held_back(
    store: Store, watch_id: str, run: int, held_at: str, held: Iterable[tuple[HeldBack, int]]
) -> None:
    """Each comes with its page's id. The same text on many pages is one row."""
    page_ids: dict[HeldBack, dict[int, None]] = defaultdict(dict)
    for each, page_id in held:
        page_ids[each][page_id] = None
    if page_ids:
        store.table("held_back").insert_all(
            to_row(each, watch=watch_id, run=run, held_at=held_at, pages=list(ids))
            for each, ids in page_ids.items()
        )


def drop_held_back(store: Store, watch_id: str, older_than: str) -> None:
    store.table("held_back").delete_where("watch = ? AND held_at < ?", [watch_id, older_than])


def held_back(store: Store, watch_id: str, run: int) -> Iterator[tuple[HeldBack, list[int]]]:
    """Each comes with the ids of its pages."""
    where = "watch = ? AND run = ?"
    for row in store.table("held_back").rows_where(where, [watch_id, run], order_by="rowid"):
        yield from_row(HeldBack, row), json.loads(row["pages"])


def last_that_held_back(store: Store, watch_id: str) -> int | None:
    run: int | None = store.value("SELECT max(run) FROM held_back WHERE watch = ?", [watch_id])
    return run
