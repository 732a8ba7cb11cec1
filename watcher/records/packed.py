"""A document as it is stored, for work that needs only a few of its blocks."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate

from msgspec import Raw, Struct, msgpack
from msgspec.structs import asdict, replace

from watcher.records.documents import Block, Document

Patch = Mapping[int, Block]
"""The blocks that replace others, by index."""


class PatchedReading(Struct, frozen=True):
    """A document as its difference from one that was parsed."""

    base: str
    """The key of that one's reading."""
    patch: Patch


class _WithRawBlocks(Document, frozen=True, kw_only=True):
    blocks: tuple[Raw, ...] = ()  # type: ignore[assignment]


_documents = msgpack.Decoder(Document)
_raw_documents = msgpack.Decoder(_WithRawBlocks)
_blocks = msgpack.Decoder(Block)


class PackedDocument:
    """Unpacking all the blocks costs several times as much as finding where each one starts."""

    def __init__(self, packed: bytes, patch: Patch | None = None) -> None:
        self.patch = patch
        """None for a document that was parsed."""
        self._packed = packed

    @cached_property
    def _raw(self) -> _WithRawBlocks:
        return _raw_documents.decode(self._packed)

    @cached_property
    def fields(self) -> Document:
        """The document without its blocks."""
        return replace(Document(**asdict(self._raw)), blocks=(), is_patched=self.patch is not None)

    def block(self, index: int) -> Block:
        return (self.patch or {}).get(index) or _blocks.decode(self._raw.blocks[index])

    def blocks(self, start: int, end: int) -> tuple[Block, ...]:
        return tuple(map(self.block, range(max(start, 0), min(end, len(self._raw.blocks)))))

    def may_hold(self, word: str) -> set[int]:
        """The indexes of all the blocks whose text has the word, and maybe of others."""
        return {*self._packed_with(word.encode()), *(self.patch or ())}

    def _packed_with(self, word: bytes) -> Iterator[int]:
        joined, ends = b"".join(self._raw.blocks), list(accumulate(map(len, self._raw.blocks)))
        at = joined.find(word)
        while at >= 0:
            yield (index := bisect_right(ends, at))
            at = joined.find(word, ends[index])

    def unpacked(self) -> Document:
        document = _documents.decode(self._packed)
        return document if self.patch is None else patched(document, self.patch)


def patched(document: Document, patch: Patch) -> Document:
    blocks = list(document.blocks)
    for index, block in patch.items():
        blocks[index] = block
    return replace(document, blocks=tuple(blocks), is_patched=True)
