"""Each watch's Merkle tree: a leaf for each sealed version, and a seal for each root."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from watcher.errors import WatcherError
from watcher.store.codec import to_row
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


class VersionRow(NamedTuple):
    """A version as stored, even if its row or the rows that it points at were altered."""

    id: int
    page: int
    url: str
    captured_at: str
    content_type: str
    body_hash: str
    is_pruned: bool
    has_page: bool
    matches_capture: bool


class DamagedError(WatcherError):
    """SQLite cannot read the file. The message is its reason."""


# The casts let `verify` read a row that was overwritten with a value of another type.
_SEALS = "SELECT CAST(size AS INTEGER), CAST(root AS BLOB), sealed_at FROM seals"
_LEAVES = (
    "SELECT position, version, page, first_seal, CAST(record AS BLOB), CAST(subtrees AS BLOB)"
    " FROM leaves"
)
_VERSION_ROWS = (
    "SELECT v.id, page, CAST(v.url AS TEXT), CAST(captured_at AS TEXT),"
    " CAST(v.content_type AS TEXT), CAST(v.body_hash AS TEXT), pruned_at NOT NULL, p.id NOT NULL,"
    " (c.url, fetched_at, c.content_type, c.body_hash)"
    "  IS (v.url, captured_at, v.content_type, v.body_hash)"
    " FROM versions v LEFT JOIN page_states p ON p.id = page AND p.watch = v.watch"
    " LEFT JOIN captures c ON c.id = capture WHERE v.watch = ? ORDER BY v.id"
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
    store.table("seals").insert(to_row(seal, watch=watch_id))
    store.table("trees").insert({"watch": watch_id, "size": seal.size}, replace=True)


def tree_size(store: Store, watch_id: str) -> int:
    """Stored apart from the seals, so that the loss of the last seal is noticed."""
    return store.value("SELECT CAST(size AS INTEGER) FROM trees WHERE watch = ?", [watch_id]) or 0


def add_leaf(store: Store, watch_id: str, leaf: Leaf) -> None:
    # Each version has one, and an insert through sqlite-utils takes many times as long.
    store.execute(
        f"INSERT INTO leaves (watch, {', '.join(Leaf._fields)}) VALUES (?{', ?' * len(leaf)})",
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
    after = last.version if last else 0
    return store.table("versions").count_where("watch = ? AND id > ?", [watch_id, after])


def leaves_of_page(store: Store, leaf: Leaf) -> list[Leaf]:
    """Those of the leaf's page, oldest first, ending with the leaf itself."""
    condition = "page = ? AND position <= ? ORDER BY position"
    return list(_leaves(store, condition, leaf.page, leaf.position))


def page_url(store: Store, page_id: int) -> str | None:
    url: str | None = store.value("SELECT url FROM page_states WHERE id = ?", [page_id])
    return url


def version_rows(store: Store, watch_id: str) -> Iterator[VersionRow]:
    return map(VersionRow._make, store.execute(_VERSION_ROWS, [watch_id]))


def capture_without_version(store: Store, watch_id: str) -> tuple[str, str] | None:
    """The URL and time of a capture that was made a version, where that version is gone."""
    found: tuple[str, str] | None = store.execute(
        "SELECT url, fetched_at FROM captures WHERE watch = :watch AND is_version"
        " EXCEPT SELECT url, captured_at FROM versions WHERE watch = :watch",
        {"watch": watch_id},
    ).fetchone()
    return found


@contextmanager
def snapshot(store: Store) -> Iterator[None]:
    """Read the store as of one moment, without holding up the runs that write to it."""
    store.begin()
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise DamagedError(str(error.__cause__ or error)) from error
    finally:
        store.rollback()
