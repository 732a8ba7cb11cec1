"""Which scrapyd node each dispatched watch lives on."""

from __future__ import annotations

from collections import Counter
from dataclasses import astuple, dataclass

from watcher.store.database import Store


@dataclass
class Placement:
    watch: str
    node: str
    has_history: bool = False
    """The node is known to have run it."""
    dispatched_at: str | None = None
    error: str | None = None
    """Why its last dispatch failed, as far as is known here."""


def find(store: Store, watch_id: str) -> Placement | None:
    row = store.execute("SELECT * FROM placements WHERE watch = ?", [watch_id]).fetchone()
    return Placement(*row) if row else None


def save(store: Store, placement: Placement) -> None:
    with store.transaction():
        store.execute(
            "INSERT OR REPLACE INTO placements VALUES (?, ?, ?, ?, ?)", astuple(placement)
        )


def watches_by_node(store: Store) -> Counter[str]:
    return Counter(dict(store.execute("SELECT node, count(*) FROM placements GROUP BY node")))
