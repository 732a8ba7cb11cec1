"""Captures and their bodies. A body is compressed and stored once, under its SHA-256."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from sys import intern
from typing import Any

import msgspec

from watcher.content.indexing import read_headers
from watcher.errors import NotFoundError
from watcher.records import EMBEDDED, BrokenLinks, Capture, Document, Outline, Reply, Resource
from watcher.records.packed import PatchedReading
from watcher.store import readings, resources
from watcher.store.codec import compress, decompress, to_json, to_row
from watcher.store.database import Store
from watcher.store.facts import UNREAD_CAPTURES

BATCH_CAPTURES = 40
BATCH_BYTES = 8_000_000
IDS_AT_ONCE = 1000
RUNS_KEPT = 2

TRANSLATIONS = (
    "SELECT json_extract(value, '$.capture.id')"
    " FROM page_states, json_each(memory, '$.translations')"
    " WHERE watch = :watch AND instr(memory, 'translations')"
)
"""The ids of the references that pages keep for their other languages."""
COLUMNS = (
    "captures.id, captures.run, captures.url, fetched_at, captures.body_hash,"
    " captures.content_type, etag, last_modified, request, rendered,"
    f" (SELECT json_group_array(json_array({resources.COLUMNS})) FROM resources"
    f"  WHERE resources.capture = captures.id AND role IN {tuple(map(str, EMBEDDED))}),"
    " CASE WHEN headers LIKE '%x-robots-tag%' OR headers LIKE '%canonical%'"
    "  OR headers LIKE '%hreflang%' THEN headers END, broken_links"
)


def from_row(row: Any) -> Capture:
    """Texts are interned: on a large site each is otherwise held many times."""
    values: list[Any] = [intern(each) if isinstance(each, str) else each for each in row]
    links, headers = values.pop(), values.pop()
    embedded = msgspec.json.decode(values[-1], type=list[Resource]) if values[-1] != "[]" else ()
    values[-2:] = bool(values[-2]), tuple(sorted(embedded))
    values.append(read_headers(msgspec.json.decode(headers) if headers else ()))
    values.append(links and msgspec.json.decode(links, type=BrokenLinks))
    return Capture(*values)


class CaptureWriter:
    """Writes a run's captures and their readings, a batch in each transaction."""

    def __init__(self, store: Store, watch_id: str) -> None:
        self.readings: dict[str, tuple[Outline, Document | PatchedReading]] = {}
        """By key, those that are not written yet."""
        self._store, self._watch_id = store, watch_id
        self._captures: list[tuple[Capture, Reply]] = []
        self._bodies: dict[str, bytes] = {}
        self._ids: Iterator[int] = iter(())

    def next_id(self) -> int:
        """Ids are reserved ahead, so that a capture is complete before it is written."""
        if capture_id := next(self._ids, None):
            return capture_id
        with self._store.transaction():
            last = self._store.value("SELECT seq FROM sqlite_sequence WHERE name = 'captures'") or 0
            self._store.execute("DELETE FROM sqlite_sequence WHERE name = 'captures'")
            self._store.execute(
                "INSERT INTO sqlite_sequence VALUES ('captures', ?)", [last + IDS_AT_ONCE]
            )
        self._ids = iter(range(last + 2, last + IDS_AT_ONCE + 1))
        return int(last + 1)

    def add(self, capture: Capture, reply: Reply) -> None:
        self._captures.append((capture, reply))
        self._bodies[capture.body_hash] = reply.body
        self._bodies |= {each.body_hash: body for each, body in reply.resources.items()}
        size = sum(map(len, self._bodies.values()))
        if len(self._captures) >= BATCH_CAPTURES or size >= BATCH_BYTES:
            self.flush()

    def stored_reply(self, capture: Capture, not_modified: Reply) -> Reply:
        """What a 304 stands for."""
        self.flush()
        status, headers = status_and_headers(self._store, capture.id)
        stored = body(self._store, capture.body_hash)
        return replace(not_modified, status=status, headers=tuple(headers), body=stored)

    def add_reading(self, key: str, outline: Outline, reading: Document | PatchedReading) -> None:
        self.readings[key] = outline, reading
        if len(self.readings) > BATCH_CAPTURES:
            self.flush()

    def body(self, body_hash: str) -> bytes | None:
        """A body that is not written yet, or None."""
        return self._bodies.get(body_hash)

    def flush(self) -> None:
        if not self._captures and not self.readings:
            return
        store = self._store
        # Packed before the write lock is taken, since other watches wait for the lock.
        rows = [readings.packed(self._watch_id, key, *each) for key, each in self.readings.items()]
        bodies = self._bodies
        packed = {name: compress(body) for name, body in bodies.items() if not self._has(name)}
        with store.transaction():
            # Asked again, since another run may have added or dropped a body meanwhile.
            store.table("bodies").insert_all(
                {"hash": name, "size": len(body), "zstd": packed.get(name) or compress(body)}
                for name, body in bodies.items()
                if not self._has(name)
            )
            store.table("captures").insert_all(
                self._row(capture, reply) for capture, reply in self._captures
            )
            with_them = ((c.id, each) for c, reply in self._captures for each in reply.resources)
            resources.add(store, self._watch_id, with_them)
            store.table("readings").insert_all(rows, replace=True)
        self._captures.clear()
        self._bodies.clear()
        self.readings.clear()

    def _row(self, capture: Capture, reply: Reply) -> dict[str, Any]:
        headers = to_json(reply.headers)
        row = to_row(
            capture,
            watch=self._watch_id,
            last_run=capture.run,
            status=reply.status,
            headers=headers,
        )
        del row["embedded"], row["indexing"]
        return row

    def _has(self, body_hash: str) -> bool:
        return bool(self._store.value("SELECT 1 FROM bodies WHERE hash = ?", [body_hash]))


def body(store: Store, body_hash: str) -> bytes:
    packed = store.value("SELECT zstd FROM bodies WHERE hash = ?", [body_hash])
    if packed is None:
        raise NotFoundError(f"The body {body_hash[:12]} is no longer in the store.")
    return decompress(packed)


def in_use(store: Store, watch_id: str) -> dict[int, Capture]:
    """The watch's references and candidates, by id."""
    rows = store.execute(
        f"SELECT {COLUMNS} FROM captures WHERE id IN ("
        " SELECT reference FROM page_states WHERE watch = :watch"
        " UNION SELECT candidate FROM page_states WHERE watch = :watch)",
        {"watch": watch_id},
    )
    return {row[0]: from_row(row) for row in rows}


def by_id(store: Store, ids: Iterable[int]) -> dict[int, Capture]:
    sql = f"SELECT {COLUMNS} FROM captures WHERE id IN (SELECT value FROM json_each(?))"
    return {row[0]: from_row(row) for row in store.execute(sql, [to_json(list(ids))])}


def save_broken_links(store: Store, checked: Iterable[tuple[Capture, Capture]]) -> None:
    """Each is a stored capture, and the same with its links checked. A new id makes a copy."""
    kept = (
        "watch, url, body_hash, content_type, etag, last_modified, request, rendered, status,"
        " headers, private"
    )
    with store.transaction():
        for old, new in checked:
            if new.id != old.id:
                store.execute(
                    f"INSERT INTO captures (id, run, last_run, fetched_at, {kept})"
                    f" SELECT ?, ?, ?, ?, {kept} FROM captures WHERE id = ?",
                    [new.id, new.run, new.run, new.fetched_at, old.id],
                )
                watch_id = store.value("SELECT watch FROM captures WHERE id = ?", [new.id])
                resources.add(store, watch_id, ((new.id, each) for each in new.embedded))
            links = new.broken_links and to_json(new.broken_links)
            store.execute("UPDATE captures SET broken_links = ? WHERE id = ?", [links, new.id])


def set_last_run(store: Store, replaced: Iterable[tuple[Capture, int]]) -> None:
    """For each replaced reference, save the last run in which the page still showed it."""
    store.execute_many(
        "UPDATE captures SET last_run = ? WHERE id = ?",
        ((run, capture.id) for capture, run in replaced),
    )


def drop_stale(store: Store, watch_id: str, before_run: int) -> bool:
    """Keep versions, references, candidates, translations and whatever was seen since `before_run`.

    A capture whose facts are still to be read stays too. Returns whether any was dropped.
    """
    hashes = store.column(
        "DELETE FROM captures WHERE watch = :watch AND is_version = 0 AND last_run < :run"
        " AND id NOT IN ("
        "  SELECT reference FROM page_states WHERE watch = :watch AND reference NOT NULL"
        "  UNION SELECT candidate FROM page_states WHERE watch = :watch AND candidate NOT NULL"
        f" UNION {TRANSLATIONS} UNION {UNREAD_CAPTURES})"
        " RETURNING body_hash",
        {"watch": watch_id, "run": before_run},
    )
    drop_unused_bodies(store, hashes)
    return bool(hashes)


def body_hashes(store: Store, watch_id: str) -> set[str]:
    return set(store.column("SELECT body_hash FROM captures WHERE watch = ?", [watch_id]))


def drop_unused_bodies(store: Store, hashes: Iterable[str]) -> None:
    store.execute_many(
        "DELETE FROM bodies WHERE hash = :hash"
        " AND NOT EXISTS (SELECT 1 FROM captures WHERE body_hash = :hash)"
        " AND NOT EXISTS (SELECT 1 FROM resources WHERE body_hash = :hash)",
        ({"hash": body_hash} for body_hash in hashes),
    )


def get(store: Store, capture_id: int) -> Capture:
    row = store.execute(f"SELECT {COLUMNS} FROM captures WHERE id = ?", [capture_id]).fetchone()
    if row is None:
        raise NotFoundError(f"The capture {capture_id} is no longer in the store.")
    return from_row(row)


def status_and_headers(store: Store, capture_id: int) -> tuple[int, list[tuple[str, str]]]:
    row = store.table("captures").get(capture_id)
    return row["status"], msgspec.json.decode(row["headers"], type=list[tuple[str, str]])


# A label never changes, and a capture without one is private.
_PRIVATE = "captures.private IS NOT 0"


def unlabelled(store: Store, watch_id: str) -> list[tuple[int, int, str, str]]:
    """The id, run, address and request digest of each that is not yet private or public."""
    return store.execute(
        "SELECT id, run, url, request FROM captures WHERE watch = ? AND private IS NULL", [watch_id]
    ).fetchall()


def save_labels(store: Store, labels: Iterable[tuple[bool, int]]) -> None:
    """Each is whether it is private, and the capture's id."""
    with store.transaction():
        store.execute_many(
            "UPDATE captures SET private = ? WHERE id = ? AND private IS NULL", labels
        )


def is_private(store: Store, capture_id: int | None) -> bool:
    return bool(store.value(f"SELECT {_PRIVATE} FROM captures WHERE id = ?", [capture_id]))


def has_private(store: Store, watch_id: str) -> bool:
    return bool(store.value(f"SELECT 1 FROM captures WHERE watch = ? AND {_PRIVATE}", [watch_id]))
