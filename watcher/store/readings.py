"""A cache of what was derived from bodies. Losing it costs time and nothing else."""

from collections.abc import Set
from typing import TypeVar

from msgspec import Raw, Struct, msgpack

from watcher.records import BlockKind, Document, Fact, Outline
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


class _FactsOfDocument(Struct):
    facts: tuple[Fact, ...] = ()


_T = TypeVar("_T")
_words = msgpack.Decoder(_WordsOfDocument)
_facts = msgpack.Decoder(_FactsOfDocument)
_values = msgpack.Decoder(tuple[str | None, str | None])
_outlines = msgpack.Decoder(Outline)
_documents = msgpack.Decoder(Document)


def packed(watch_id: str, key: str, outline: Outline, document: Document) -> dict[str, object]:
    """A row of the table."""
    return {"watch": watch_id, "key": key, "outline": _pack(outline), "document": _pack(document)}


def _pack(value: Outline | Document) -> bytes:
    return compress(msgpack.encode(value))


def outline(store: Store, watch_id: str, key: str) -> Outline | None:
    return _read(store, watch_id, key, "outline", _outlines)


def document(store: Store, watch_id: str, key: str) -> Document | None:
    return _read(store, watch_id, key, "document", _documents)


def words(store: Store, watch_id: str, key: str) -> list[Words] | None:
    found = _read(store, watch_id, key, "document", _words)
    return found.blocks if found else None


def facts(store: Store, watch_id: str, key: str) -> tuple[Fact, ...] | None:
    found = _read(store, watch_id, key, "document", _facts)
    return found.facts if found else None


def value(store: Store, watch_id: str, key: str) -> tuple[str | None, str | None] | None:
    return _read(store, watch_id, key, "outline", _values)


def add_value(store: Store, watch_id: str, key: str, texts: tuple[str | None, str | None]) -> None:
    """A target's value takes the outline's place, and has no document."""
    sql = "INSERT OR REPLACE INTO readings (watch, key, outline, document) VALUES (?, ?, ?, x'')"
    store.execute(sql, [watch_id, key, compress(msgpack.encode(texts))])


def _read(
    store: Store, watch_id: str, key: str, column: str, decoder: msgpack.Decoder[_T]
) -> _T | None:
    sql = f"SELECT {column} FROM readings WHERE watch = ? AND key = ?"
    stored = store.value(sql, [watch_id, key])
    return decoder.decode(decompress(stored)) if stored else None


def keep_only(store: Store, watch_id: str, keys: Set[str]) -> None:
    stored = store.execute("SELECT rowid, key FROM readings WHERE watch = ?", [watch_id])
    stale = [rowid for rowid, key in stored if key not in keys]
    store.execute_many("DELETE FROM readings WHERE rowid = ?", ([rowid] for rowid in stale))
