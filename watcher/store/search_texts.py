"""The text of each version, which outlives its body. The first line is the title.

A watch's texts are added oldest first, so the newest one tells how far that has got.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from watcher.records import Capture
from watcher.store import captures
from watcher.store.codec import compress, decompress
from watcher.store.database import Store

_LACKING = (
    "versions.watch = :watch AND versions.id >"
    " (SELECT coalesce(max(version), 0) FROM version_texts WHERE watch = :watch)"
)


class Lacking(NamedTuple):
    version: int
    title: str
    target: str
    held_back_text: str
    capture: Capture | None


def lacking(store: Store, watch_id: str, limit: int) -> list[Lacking]:
    """The oldest versions that have no text yet."""
    rows = store.execute(
        f"SELECT versions.id, versions.title, coalesce(target, ''), held_back_text,"
        f" {captures.COLUMNS}"
        " FROM versions LEFT JOIN page_states ON page_states.id = page"
        " LEFT JOIN captures ON captures.id = capture"
        f" WHERE {_LACKING} ORDER BY versions.id LIMIT :limit",
        {"watch": watch_id, "limit": limit},
    )
    return [
        Lacking(version, title, target, held, captures.from_row(capture) if capture[0] else None)
        for version, title, target, held, *capture in rows
    ]


def count_lacking(store: Store, watch_id: str) -> int:
    return int(store.value(f"SELECT count(*) FROM versions WHERE {_LACKING}", {"watch": watch_id}))


def add(store: Store, texts: Mapping[int, str]) -> None:
    """Passes over a version that another process has meanwhile given a text, or deleted."""
    rows = [(compress(text.encode("utf-8", "replace")), version) for version, text in texts.items()]
    with store.transaction():
        store.execute_many(
            "INSERT OR IGNORE INTO version_texts (version, watch, zstd)"
            " SELECT id, watch, ? FROM versions WHERE id = ?",
            rows,
        )


def get(store: Store, version_id: int) -> str:
    packed = store.value("SELECT zstd FROM version_texts WHERE version = ?", [version_id])
    return decompress(packed).decode() if packed else ""


def of_watch(store: Store, watch_id: str, *, after: int = 0) -> Iterator[tuple[int, str]]:
    """Each version's id and text, oldest first. No cursor stays open, so the caller may write."""
    while rows := store.execute(
        "SELECT version, zstd FROM version_texts WHERE watch = ? AND version > ?"
        " ORDER BY version LIMIT 50",
        [watch_id, after],
    ).fetchall():
        for version, packed in rows:
            yield version, decompress(packed).decode()
        after = rows[-1][0]
