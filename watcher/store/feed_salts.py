"""What tells a watch's feed secret from that of an earlier watch with the same id."""

from __future__ import annotations

import secrets

from watcher.store.database import Store


def every(store: Store) -> dict[str, str]:
    """By watch id. It is empty for a watch from the first format, whose secret has no salt."""
    return dict(store.execute("SELECT id, feed_salt FROM watches"))


def renew(store: Store, watch_id: str) -> None:
    store.execute("UPDATE watches SET feed_salt = ? WHERE id = ?", [secrets.token_hex(), watch_id])
