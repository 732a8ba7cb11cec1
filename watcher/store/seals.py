"""Each watch's Merkle tree: a leaf for each sealed version, and a seal for each root."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from watcher.store.database import Store


@dataclass(frozen=True, slots=True)
class Seal:
    size: int
    """It covers the leaves at every position below this."""
    root: bytes
    sealed_at: str


class Leaf(NamedTuple):
    position: int
    version: int
    page: int
    first_seal: int
    """The size of the seal that added it."""
    record: bytes
    """What the version's chain hash is the hash of."""
    subtrees: bytes
    """The hashes of the full subtrees that end with this leaf: of 1 leaf, then 2, 4 and so on."""


# The casts let `verify` read a row that was overwritten with a value of another type.
_SEALS = "SELECT CAST(size AS INTEGER), CAST(root AS BLOB), sealed_at FROM seals"
_LEAVES = (
    "SELECT position, version, page, first_seal, CAST(record AS BLOB), CAST(subtrees AS BLOB)"
    " FROM leaves"
)


def _seals(store: Store, condition: str, *parameters: Any) -> Iterator[Seal]:
    return (Seal(*row) for row in store.execute(f"{_SEALS} WHERE {condition}", parameters))


def _leaves(store: Store, condition: str, *parameters: Any) -> Iterator[Leaf]:
    return map(Leaf._make, store.execute(f"{_LEAVES} WHERE {condition}", parameters))


def get(store: Store, watch_id: str, size: int) -> Seal | None:
    return next(_seals(store, "watch = ? AND size = ?", watch_id, size), None)


def newest(store: Store, watch_id: str) -> Seal | None:
    return next(_seals(store, "watch = ? ORDER BY size DESC LIMIT 1", watch_id), None)


def of_watch(store: Store, watch_id: str) -> list[Seal]:
    """Oldest first."""
    return list(_seals(store, "watch = ? ORDER BY size", watch_id))


def add(store: Store, watch_id: str, seal: Seal) -> None:
    store.execute(
        "INSERT INTO seals (watch, size, root, sealed_at) VALUES (?, ?, ?, ?)",
        [watch_id, seal.size, seal.root, seal.sealed_at],
    )
    store.execute("INSERT OR REPLACE INTO trees (watch, size) VALUES (?, ?)", [watch_id, seal.size])


def tree_size(store: Store, watch_id: str) -> int:
    """Kept apart from the seals, so that losing the last is not taken for never having made it."""
    return store.value("SELECT CAST(size AS INTEGER) FROM trees WHERE watch = ?", [watch_id]) or 0


def add_leaf(store: Store, watch_id: str, leaf: Leaf) -> None:
    store.execute(
        "INSERT INTO leaves (watch, position, version, page, first_seal, record, subtrees)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        [watch_id, *leaf],
    )


def leaves(store: Store, watch_id: str) -> Iterator[Leaf]:
    return _leaves(store, "watch = ? ORDER BY position", watch_id)


def leaf_at(store: Store, watch_id: str, position: int) -> Leaf | None:
    return next(_leaves(store, "watch = ? AND position = ?", watch_id, position), None)


def leaf_of(store: Store, version_id: int) -> Leaf | None:
    return next(_leaves(store, "version = ?", version_id), None)


def last_leaf(store: Store, watch_id: str) -> Leaf | None:
    return next(_leaves(store, "watch = ? ORDER BY position DESC LIMIT 1", watch_id), None)


def last_leaf_of_page(store: Store, page_id: int) -> Leaf | None:
    return next(_leaves(store, "page = ? ORDER BY position DESC LIMIT 1", page_id), None)


def count_unsealed(store: Store, watch_id: str) -> int:
    """Versions are sealed in order, so these are the ones after the last leaf's."""
    last = last_leaf(store, watch_id)
    sql = "SELECT count(*) FROM versions WHERE watch = ? AND id > ?"
    return int(store.value(sql, [watch_id, last.version if last else 0]))
