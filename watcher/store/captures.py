"""Captures and their bodies. A body is compressed and stored once, under its SHA-256."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from watcher.errors import NotFoundError
from watcher.records import Capture
from watcher.store.codec import compress, decompress, to_json
from watcher.store.database import Store


@dataclass(frozen=True)
class NewCapture:
    capture: Capture
    status: int
    headers: list[tuple[str, str]]
    body: bytes


COLUMNS = (
    "captures.id, captures.run, captures.url, fetched_at, captures.body_hash,"
    " captures.content_type, etag, last_modified, request, rendered"
)


def from_row(row: Any) -> Capture:
    capture = Capture(*row)
    capture.rendered = bool(capture.rendered)
    return capture


def packed_bodies(store: Store, new: Iterable[NewCapture]) -> dict[str, bytes]:
    """Those that the store lacks, compressed."""
    bodies = {each.capture.body_hash: each.body for each in new}
    return {name: compress(body) for name, body in bodies.items() if not _has_body(store, name)}


def _has_body(store: Store, body_hash: str) -> bool:
    return bool(store.value("SELECT 1 FROM bodies WHERE hash = ?", [body_hash]))


def add(
    store: Store,
    watch_id: str,
    new: Sequence[NewCapture],
    bodies: Mapping[str, bytes],
) -> None:
    """`bodies` is from `packed_bodies`. Another run may have added or dropped one since."""
    with store.transaction():
        for each in new:
            capture = each.capture
            if not _has_body(store, capture.body_hash):
                packed = bodies.get(capture.body_hash) or compress(each.body)
                store.execute(
                    "INSERT INTO bodies (hash, size, zstd) VALUES (?, ?, ?)",
                    [capture.body_hash, len(each.body), packed],
                )
            cursor = store.execute(
                "INSERT INTO captures (watch, run, last_run, url, fetched_at, body_hash,"
                " content_type, etag, last_modified, request, rendered, status, headers)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    *(watch_id, capture.run, capture.run, capture.url, capture.fetched_at),
                    *(capture.body_hash, capture.content_type, capture.etag, capture.last_modified),
                    *(capture.request, capture.rendered, each.status, to_json(each.headers)),
                ],
            )
            capture.id = cursor.lastrowid or 0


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


def stood_until(store: Store, replaced: Iterable[tuple[Capture, int]]) -> None:
    """Note the last run for which each replaced reference was what the page showed."""
    store.execute_many(
        "UPDATE captures SET last_run = ? WHERE id = ?",
        ((run, capture.id) for capture, run in replaced),
    )


def drop_stale(store: Store, watch_id: str, before_run: int) -> None:
    """Keep versions, references, candidates and whatever was seen since `before_run`."""
    dropped = store.execute(
        "DELETE FROM captures WHERE watch = :watch AND is_version = 0 AND last_run < :run"
        " AND id NOT IN ("
        "  SELECT reference FROM page_states WHERE watch = :watch AND reference NOT NULL"
        "  UNION SELECT candidate FROM page_states WHERE watch = :watch AND candidate NOT NULL)"
        " RETURNING body_hash",
        {"watch": watch_id, "run": before_run},
    )
    drop_unused_bodies(store, {row[0] for row in dropped})


def body_hashes(store: Store, watch_id: str) -> set[str]:
    rows = store.execute("SELECT body_hash FROM captures WHERE watch = ?", [watch_id])
    return {row[0] for row in rows}


def drop_unused_bodies(store: Store, hashes: Iterable[str]) -> None:
    store.execute_many(
        "DELETE FROM bodies WHERE hash = :hash"
        " AND NOT EXISTS (SELECT 1 FROM captures WHERE body_hash = :hash)",
        ({"hash": body_hash} for body_hash in hashes),
    )


def history(store: Store, watch_id: str) -> Iterator[Capture]:
    """Every capture whose body is still stored, oldest first."""
    rows = store.execute(
        f"SELECT {COLUMNS} FROM captures JOIN bodies ON hash = body_hash"
        " WHERE watch = ? ORDER BY captures.id",
        [watch_id],
    )
    return map(from_row, rows)


def get(store: Store, capture_id: int) -> Capture:
    row = store.execute(f"SELECT {COLUMNS} FROM captures WHERE id = ?", [capture_id]).fetchone()
    if row is None:
        raise NotFoundError(f"The capture {capture_id} is no longer in the store.")
    return from_row(row)


def head(store: Store, capture_id: int) -> tuple[int, list[tuple[str, str]]]:
    """The status and headers that it came with."""
    status, headers = store.execute(
        "SELECT status, headers FROM captures WHERE id = ?", [capture_id]
    ).fetchone()
    return status, msgspec.json.decode(headers, type=list[tuple[str, str]])


RUNS_KEPT = 2
