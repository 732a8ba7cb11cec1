"""The salts of the watches' feed secrets."""

from __future__ import annotations

from watcher.store import feed_salts
from watcher.store.database import Store, StorePath


def list_feed_salts(*, db: StorePath = None) -> dict[str, str]:
    """By watch id."""
    with Store(db) as store:
        return feed_salts.every(store)
