"""What outside services have done for a watch, and what is still queued for them.

Everything after a service's newest row counts as queued, so a crash loses nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from watcher.errors import AlreadyRunningError
from watcher.records import Presence
from watcher.store import runs
from watcher.store.codec import from_row, to_row
from watcher.store.database import Store


class Service(StrEnum):
    TIMESTAMPS = "timestamps"
    IPFS = "ipfs"
    ARCHIVEBOX = "archivebox"


@dataclass(frozen=True)
class StoredAnchor:
    size: int
    submitted_at: str
    asked_at: str
    block_height: int | None
    header_checked: bool
    ots: bytes


@dataclass(frozen=True)
class Copy:
    location: str
    made_at: str


@contextmanager
def claim(store: Store, watch_id: str, service: Service) -> Iterator[bool]:
    """Try to lock the service's work, without waiting. Yields whether the lock was taken."""
    with ExitStack() as held:
        try:
            # No id holds a plus sign, so this is never a run's lock.
            held.enter_context(runs.locked(store, f"{watch_id}+{service}", wait=0))
            is_held = True
        except AlreadyRunningError:
            is_held = False
        yield is_held


def problem(store: Store, watch_id: str, service: Service) -> str | None:
    text: str | None = store.value(
        "SELECT problem FROM service_problems WHERE watch = ? AND service = ?", [watch_id, service]
    )
    return text


def save_problem(store: Store, watch_id: str, service: Service, text: str | None) -> None:
    if text == problem(store, watch_id, service):
        return
    problems = store.table("service_problems")
    with store.transaction():
        problems.delete_where("watch = ? AND service = ?", [watch_id, service])
        if text and _has_watch(store, watch_id):
            problems.insert({"watch": watch_id, "service": service, "problem": text})


def _has_watch(store: Store, watch_id: str) -> bool:
    """It may have been deleted while a service was asked."""
    return store.table("watches").count_where("id = ?", [watch_id]) > 0


_UNSUBMITTED = (
    "watch = :watch AND size > (SELECT coalesce(max(size), 0) FROM anchors WHERE watch = :watch)"
)


def _anchor(store: Store, condition: str, *parameters: Any) -> StoredAnchor | None:
    row = next(store.table("anchors").rows_where(condition, parameters, "size", limit=1), None)
    return from_row(StoredAnchor, row) if row else None


def anchor(store: Store, watch_id: str, size: int) -> StoredAnchor | None:
    return _anchor(store, "watch = ? AND size = ?", watch_id, size)


def best_anchor(store: Store, watch_id: str, position: int) -> StoredAnchor | None:
    covering = "watch = ? AND size > ?"
    anchored = _anchor(store, f"{covering} AND block_height NOT NULL", watch_id, position)
    return anchored or _anchor(store, covering, watch_id, position)


def save_anchors(store: Store, watch_id: str, anchors: Iterable[StoredAnchor]) -> None:
    with store.transaction():
        if _has_watch(store, watch_id):
            rows = (to_row(each, watch=watch_id) for each in anchors)
            store.table("anchors").insert_all(rows, replace=True)


def unsubmitted_roots(store: Store, watch_id: str, limit: int) -> dict[int, bytes]:
    """By the size of their seals, oldest first."""
    rows = store.table("seals").rows_where(_UNSUBMITTED, {"watch": watch_id}, "size", limit=limit)
    return {row["size"]: row["root"] for row in rows}


def count_unsubmitted(store: Store, watch_id: str) -> int:
    return store.table("seals").count_where(_UNSUBMITTED, {"watch": watch_id})


def unfinished_anchors(
    store: Store, watch_id: str, *, unchecked_too: bool, asked_before: str | None = None
) -> list[int]:
    """The sizes of the anchors that wait for a block, least recently asked first."""
    unfinished = "NOT header_checked" if unchecked_too else "block_height IS NULL"
    return store.column(
        f"SELECT size FROM anchors WHERE watch = :watch AND {unfinished}"
        " AND (:before IS NULL OR asked_at < :before) ORDER BY asked_at",
        {"watch": watch_id, "before": asked_before},
    )


_UNQUEUED = (
    "FROM versions WHERE watch = :watch AND id > ("
    " SELECT coalesce(max(version), 0) FROM copies WHERE watch = :watch AND service = :service)"
)
_WAITING = "FROM copies WHERE watch = :watch AND service = :service AND state = 'waiting'"
_WITHHELD = "watch = ? AND service = ? AND state = 'withheld'"


def has_unqueued(store: Store, watch_id: str, service: Service) -> bool:
    return bool(store.value(f"SELECT 1 {_UNQUEUED}", {"watch": watch_id, "service": service}))


def queue_copies(store: Store, watch_id: str, service: Service) -> list[int]:
    """Queue the new versions. Returns all that wait, those that failed most last.

    ArchiveBox needs the live page, so a version that is new must not wait behind a backlog.
    """
    names = {"watch": watch_id, "service": service}
    if has_unqueued(store, watch_id, service):
        with store.transaction():
            store.execute(
                "INSERT INTO copies (watch, service, version, state)"
                f" SELECT watch, :service, id, 'waiting' {_UNQUEUED}",
                names,
            )
    order = "DESC" if service is Service.ARCHIVEBOX else "ASC"
    return store.column(f"SELECT version {_WAITING} ORDER BY tries, version {order}", names)


def count_queued_copies(store: Store, watch_id: str, service: Service) -> int:
    names = {"watch": watch_id, "service": service}
    return int(
        store.value(f"SELECT (SELECT count(*) {_UNQUEUED}) + (SELECT count(*) {_WAITING})", names)
    )


def save_copy(store: Store, watch_id: str, service: Service, version: int, made: Copy) -> None:
    changes = "state = 'done', reason = NULL, location = ?, made_at = ?"
    _update_copy(store, changes, made.location, made.made_at, watch_id, service, version)


def skip_copy(store: Store, watch_id: str, service: Service, version: int, reason: str) -> None:
    _update_copy(store, "state = 'skipped', reason = ?", reason, watch_id, service, version)


def withhold_copy(store: Store, watch_id: str, service: Service, version: int) -> None:
    """Take a private version out of the queue, until `release_withheld`."""
    _update_copy(store, "state = 'withheld'", watch_id, service, version)


def count_withheld(store: Store, watch_id: str, service: Service) -> int:
    return store.table("copies").count_where(_WITHHELD, [watch_id, service])


def release_withheld(store: Store, watch_id: str, service: Service) -> None:
    with store.transaction():
        store.execute(f"UPDATE copies SET state = 'waiting' WHERE {_WITHHELD}", [watch_id, service])


def fail_copy(store: Store, watch_id: str, service: Service, version: int, reason: str) -> None:
    _update_copy(store, "tries = tries + 1, reason = ?", reason, watch_id, service, version)


def _update_copy(store: Store, changes: str, *parameters: Any) -> None:
    """Not `Table.update`, which raises if the watch has been deleted meanwhile."""
    with store.transaction():
        store.execute(
            f"UPDATE copies SET {changes} WHERE watch = ? AND service = ? AND version = ?",
            parameters,
        )


def copy(store: Store, version: int, service: Service) -> Copy | None:
    row = store.execute(
        "SELECT location, made_at FROM copies WHERE service = :service AND version = :version"
        " AND watch = (SELECT watch FROM versions WHERE id = :version) AND state = 'done'",
        {"service": service, "version": version},
    ).fetchone()
    return Copy(*row) if row else None


def is_live(store: Store, version: int) -> bool:
    """Whether the version is, as far as the last run knows, what its page still shows."""
    return bool(
        store.value(
            "SELECT 1 FROM versions v JOIN page_states p ON p.id = v.page WHERE v.id = ?"
            " AND p.presence NOT IN (?, ?)"
            " AND NOT EXISTS (SELECT 1 FROM versions WHERE page = v.page AND id > v.id)",
            [version, Presence.GONE, Presence.MOVED],
        )
    )
