"""A cache of what was derived from bodies. Losing it costs time and nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Set

from msgspec import Raw, Struct, msgpack

from watcher.records import BlockKind, Document, Outline
from watcher.store.codec import compress, decompress
from watcher.store.database import Store


class Words(Struct, array_like=True, gc=False):
    """The first fields of a Block, which are far quicker to unpack than all of it."""

    kind: BlockKind
    text: str
    links: Raw
    slot: Raw
    chrome: str


class _WordsOfDocument(Struct):
    blocks: list[Words]


_words = msgpack.Decoder(_WordsOfDocument)
_outlines = msgpack.Decoder(Outline)
_documents = msgpack.Decoder(Document)


def packed(key: str, outline: Outline, document: Document) -> tuple[str, bytes, bytes]:
    return key, _pack(outline), _pack(document)


def add(store: Store, watch_id: str, readings: Iterable[tuple[str, bytes, bytes]]) -> None:
    rows = [(watch_id, *reading) for reading in readings]
    with store.transaction():
        store.execute_many("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)", rows)


def _pack(value: Outline | Document) -> bytes:
    return compress(msgpack.encode(value))


def outline(store: Store, watch_id: str, key: str) -> Outline | None:
    stored = store.value(
        "SELECT outline FROM readings WHERE watch = ? AND key = ?", [watch_id, key]
    )
    return _outlines.decode(decompress(stored)) if stored else None


def document(store: Store, watch_id: str, key: str) -> Document | None:
    encoded = _encoded_document(store, watch_id, key)
    return _documents.decode(encoded) if encoded else None


def words(store: Store, watch_id: str, key: str) -> list[Words] | None:
    encoded = _encoded_document(store, watch_id, key)
    return _words.decode(encoded).blocks if encoded else None


def _encoded_document(store: Store, watch_id: str, key: str) -> bytes | None:
    stored = store.value(
        "SELECT document FROM readings WHERE watch = ? AND key = ?", [watch_id, key]
    )
    return decompress(stored) if stored else None


def keep_only(store: Store, watch_id: str, keys: Set[str]) -> None:
    stored = store.execute("SELECT watch, key FROM readings WHERE watch = ?", [watch_id])
    stale = [row for row in stored if row[1] not in keys]
    store.execute_many("DELETE FROM readings WHERE watch = ? AND key = ?", stale)
