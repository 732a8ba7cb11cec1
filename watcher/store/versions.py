"""Versions: the captures whose content differed from the one before."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from watcher.store import captures
from watcher.store.captures import Capture
from watcher.store.database import Store
from watcher.store.pages import Page


@dataclass(frozen=True)
class NewVersion:
    page: Page
    capture: Capture
    title: str


def add(store: Store, watch_id: str, run: int, versions: Iterable[NewVersion]) -> None:
    for version in versions:
        capture = version.capture
        store.execute(
            "INSERT INTO versions (watch, page, run, capture, url, title, captured_at, body_hash)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                *(watch_id, version.page.id, run, capture.id, capture.url, version.title),
                *(capture.fetched_at, capture.body_hash),
            ],
        )
        store.execute("UPDATE captures SET is_version = 1 WHERE id = ?", [capture.id])


def latest(store: Store, page: Page) -> Capture | None:
    row = store.execute(
        f"SELECT {captures.COLUMNS} FROM versions JOIN captures ON captures.id = capture"
        " WHERE page = ? ORDER BY versions.id DESC LIMIT 1",
        [page.id],
    ).fetchone()
    return captures.from_row(row) if row else None
