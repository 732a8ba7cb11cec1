"""A cache of what was derived from bodies. Losing it costs time and nothing else."""

from collections.abc import Sequence, Set
from typing import TypeVar

from msgspec import Raw, Struct, msgpack

from watcher.records import Block, BlockKind, Document, Fact, Outline
from watcher.records.packed import PackedDocument, Patch, PatchedReading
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
_patches = msgpack.Decoder(dict[int, Block])


def packed(
    watch_id: str, key: str, outline: Outline, reading: Document | PatchedReading
) -> dict[str, object]:
    """A row of the table. One with a `base` has a patch in the place of its document."""
    row = {"watch": watch_id, "key": key, "outline": _pack(outline)}
    if isinstance(reading, PatchedReading):
        return {**row, "document": msgpack.encode(reading.patch), "base": reading.base}
    return {**row, "document": _pack(reading), "base": None}


def _pack(value: Outline | Document) -> bytes:
    return compress(msgpack.encode(value))


def outline(store: Store, watch_id: str, key: str) -> Outline | None:
    return _read(store, watch_id, key, _outlines)


def document(store: Store, watch_id: str, key: str) -> tuple[str, PackedDocument] | None:
    """With the key of the parsed reading that it is, or that it was patched from."""
    found = _parsed_and_patch(store, watch_id, key)
    return found and (found[0], PackedDocument(*found[1:]))


def words(store: Store, watch_id: str, key: str) -> Sequence[Words | Block] | None:
    if not (found := _parsed_and_patch(store, watch_id, key)):
        return None
    _, parsed, patch = found
    blocks = _words.decode(parsed).blocks
    return [patch.get(index, block) for index, block in enumerate(blocks)] if patch else blocks


def facts(store: Store, watch_id: str, key: str) -> tuple[Fact, ...] | None:
    if (known := outline(store, watch_id, key)) and known.lacks_facts:
        return ()  # As on most pages, which spares unpacking the document.
    found = _parsed_and_patch(store, watch_id, key)
    return _facts.decode(found[1]).facts if found else None


def _parsed_and_patch(
    store: Store, watch_id: str, key: str
) -> tuple[str, bytes, Patch | None] | None:
    row = store.execute(
        "SELECT parsed.key, parsed.document, iif(own.base IS NULL, NULL, own.document)"
        " FROM readings own JOIN readings parsed"
        " ON parsed.watch = own.watch AND parsed.key = coalesce(own.base, own.key)"
        " WHERE own.watch = ? AND own.key = ? AND parsed.base IS NULL",
        [watch_id, key],
    ).fetchone()
    return row and (row[0], decompress(row[1]), row[2] and _patches.decode(row[2]))


def value(store: Store, watch_id: str, key: str) -> tuple[str | None, str | None] | None:
    return _read(store, watch_id, key, _values)


def add_value(store: Store, watch_id: str, key: str, texts: tuple[str | None, str | None]) -> None:
    """A target's value takes the outline's place, and has no document."""
    sql = "INSERT OR REPLACE INTO readings (watch, key, outline, document) VALUES (?, ?, ?, x'')"
    store.execute(sql, [watch_id, key, compress(msgpack.encode(texts))])


def _read(store: Store, watch_id: str, key: str, decoder: msgpack.Decoder[_T]) -> _T | None:
    sql = "SELECT outline FROM readings WHERE watch = ? AND key = ?"
    stored = store.value(sql, [watch_id, key])
    return decoder.decode(decompress(stored)) if stored else None


def keep_only(store: Store, watch_id: str, keys: Set[str]) -> None:
    """And the readings that those were patched from."""
    stale, bases = {}, set()
    sql = "SELECT rowid, key, base FROM readings WHERE watch = ?"
    for rowid, key, base in store.execute(sql, [watch_id]):
        if key in keys:
            bases.add(base)
        else:
            stale[rowid] = key
    dropped = ([rowid] for rowid, key in stale.items() if key not in bases)
    store.execute_many("DELETE FROM readings WHERE rowid = ?", dropped)
