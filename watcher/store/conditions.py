"""What a watch's conditions remember between runs."""

from typing import TypeVar

import msgspec

from watcher.store.codec import to_json
from watcher.store.database import Store

_T = TypeVar("_T")


def load(store: Store, watch_id: str, kind: type[_T]) -> _T:
    stored = store.value("SELECT state FROM condition_states WHERE watch = ?", [watch_id])
    return msgspec.json.decode(stored or "{}", type=kind)


def save(store: Store, watch_id: str, state: object) -> None:
    row = {"watch": watch_id, "state": to_json(state)}
    store.table("condition_states").insert(row, replace=True)


def forget(store: Store, watch_id: str) -> None:
    store.execute("DELETE FROM condition_states WHERE watch = ?", [watch_id])
