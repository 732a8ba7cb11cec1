"""Digests, and the changes that wait for each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from watcher.config.schema import Settings
from watcher.config.tags import has_any
from watcher.config.trust import Trust
from watcher.errors import NotFoundError
from watcher.records import Health, Reason
from watcher.store import watches
from watcher.store.codec import from_row, to_json, to_row
from watcher.store.database import Store


class DegradedWatch(msgspec.Struct, frozen=True):
    watch: str
    health: Health
    problem: str


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    """What a digest's message says besides its changes."""

    since: str
    until: str
    watches: int = 0
    checked: int = 0
    """How many of the watches had a good run in that time."""
    degraded: Sequence[DegradedWatch] = ()
    part: int = 1
    parts: int = 1
    """How many messages the digest takes."""


class PendingMessage(msgspec.Struct, frozen=True):
    """It is stored before it is sent, so that another try sends the same under the same id."""

    id: str
    overview: Overview
    cursors: Sequence[int]
    reached: Sequence[str] = ()
    """Hashes of the recipients that have it already, when the receiver has several."""


@dataclass
class StoredDigest:
    name: str
    settings: Settings
    """Only `notify`, `tags` and `schedule` are used."""
    trust: Trust
    secret: str
    created_at: str
    scheduled_from: str
    """When it was last due, or its schedule was set."""
    sent_at: str | None = None
    tried_at: str | None = None
    """When a send began that has not succeeded."""
    problem: str | None = None
    pending: PendingMessage | None = None
    degraded: Sequence[str] = ()
    """The watches that it last listed as degraded."""


_JSON_COLUMNS = ("settings", "trust", "pending", "degraded")


def find(store: Store, name: str) -> StoredDigest | None:
    row = next(store.table("digests").rows_where("name = ?", [name]), None)
    return from_row(StoredDigest, row, *_JSON_COLUMNS) if row else None


def get(store: Store, name: str) -> StoredDigest:
    if digest := find(store, name):
        return digest
    raise NotFoundError(
        f"There is no digest {name[:80]!r}; `watcher digest list` shows those there are."
    )


def every(store: Store) -> list[StoredDigest]:
    """Oldest first."""
    rows = store.table("digests").rows_where(order_by="rowid")
    return [from_row(StoredDigest, row, *_JSON_COLUMNS) for row in rows]


def save(store: Store, digest: StoredDigest) -> None:
    store.table("digests").upsert(to_row(digest), pk="name")


def delete(store: Store, name: str) -> None:
    store.table("digests").delete_where("name = ?", [name])


def restore(backup: Store, store: Store, restored: Collection[str]) -> None:
    """Add the digests that `store` lacks, and queue the `restored` watches' waiting changes."""
    waiting = "SELECT watch, id FROM digest_changes JOIN changes USING (cursor) WHERE digest = ?"
    with store.transaction():
        for digest in every(backup):
            if not find(store, digest.name):
                # Its cursors are those of the backup.
                save(store, replace(digest, pending=None))
        for digest in every(store):
            rows = backup.execute(waiting, [digest.name]).fetchall()
            if not find(backup, digest.name):
                # A backup of one watch has no queues. What came since the last send is owed.
                newer = "SELECT watch, id FROM changes WHERE detected_at >= ? AND met NOT NULL"
                covered = {each for each in restored if _covers(store, digest, each)}
                since = digest.sent_at or digest.created_at
                rows = [row for row in backup.execute(newer, [since]) if row[0] in covered]
            store.execute(
                "INSERT OR IGNORE INTO digest_changes SELECT ?, cursor FROM changes"
                " WHERE (watch, id) IN"
                " (SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]')"
                " FROM json_each(?))",
                [digest.name, to_json([row for row in rows if row[0] in restored])],
            )


def _covers(store: Store, digest: StoredDigest, watch_id: str) -> bool:
    tags = digest.settings.tags
    return not tags or has_any(watches.get(store, watch_id).settings.tags, tags)


def enqueue(store: Store, after: int) -> None:
    """The changes after that cursor wait for each digest that covers their watch now."""
    digests = every(store)
    of_new = "SELECT DISTINCT +watch FROM changes WHERE cursor > ?"
    for watch_id in store.column(of_new, [after]) if digests else ():
        store.execute_many(
            "INSERT INTO digest_changes SELECT ?, cursor FROM changes"
            " WHERE watch = ? AND cursor > ?",
            (
                (digest.name, watch_id, after)
                for digest in digests
                if _covers(store, digest, watch_id)
            ),
        )


def narrow(store: Store, watch_id: str, met: Mapping[str, Sequence[Reason] | None]) -> None:
    """By a change's id, why it meets the watch's conditions. With None it waits for no digest."""
    one = "WHERE +watch = ? AND id = ?"
    store.execute_many(
        f"UPDATE changes SET met = nullif(?, 'null') {one}",
        ((to_json(reasons), watch_id, change) for change, reasons in met.items()),
    )
    store.execute_many(
        f"DELETE FROM digest_changes WHERE cursor IN (SELECT cursor FROM changes {one})",
        ((watch_id, change) for change, reasons in met.items() if reasons is None),
    )


def reasons(store: Store, cursors: Sequence[int]) -> list[Reason]:
    sql = "SELECT met FROM changes WHERE cursor IN (SELECT value FROM json_each(?))"
    stored = store.column(sql, [to_json(cursors)])
    return [each for text in stored for each in msgspec.json.decode(text, type=list[Reason])]


def count_waiting(store: Store, name: str) -> int:
    """A change with its parts counts once, and so does a run's backfill."""
    sql = """SELECT count(DISTINCT coalesce(part_of, iif(backfill, watch || ' ' || run, id)))
        FROM digest_changes JOIN changes USING (cursor) WHERE digest = ?"""
    return int(store.value(sql, [name]))


def dequeue(store: Store, name: str, cursors: Sequence[int]) -> None:
    store.table("digest_changes").delete_where(
        "digest = ? AND cursor IN (SELECT value FROM json_each(?))", [name, to_json(cursors)]
    )
