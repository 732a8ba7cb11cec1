"""What runs held back. The same text on many pages is one row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from watcher.model import HeldBack
from watcher.store.codec import to_json
from watcher.store.database import Store
from watcher.store.pages import Page


def add(
    store: Store, watch_id: str, run: int, held_at: str, held: Mapping[HeldBack, Sequence[Page]]
) -> None:
    store.execute_many(
        "INSERT INTO held_back (watch, run, held_at, rule, heading, before, after, pages)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(watch_id, run, held_at, each.rule, each.heading, each.before, each.after),
                to_json([page.id for page in pages]),
            )
            for each, pages in held.items()
        ),
    )


def drop_older(store: Store, watch_id: str, than: str) -> None:
    store.execute("DELETE FROM held_back WHERE watch = ? AND held_at < ?", [watch_id, than])
