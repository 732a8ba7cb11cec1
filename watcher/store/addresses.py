"""Every address that a watch has met, fetched or not."""

from __future__ import annotations

from collections.abc import Iterable
from sys import intern

from watcher.discovery.address import Address
from watcher.records import UrlState
from watcher.store.database import Store

_COLUMNS = "key, url, standing, depth, streak, late, new, turn"


def load(store: Store, watch_id: str) -> dict[str, Address]:
    rows = store.execute(f"SELECT {_COLUMNS} FROM addresses WHERE watch = ?", [watch_id])
    return {
        intern(key): Address(
            intern(key), intern(url), UrlState(standing), depth, streak, bool(late), bool(new), turn
        )
        for key, url, standing, depth, streak, late, new, turn in rows
    }


def save(store: Store, watch_id: str, addresses: Iterable[Address]) -> None:
    store.execute_many(
        f"INSERT OR REPLACE INTO addresses (watch, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (watch_id, a.key, a.url, a.state.value, a.depth, a.streak, a.late, a.new, a.turn)
            for a in addresses
        ),
    )
