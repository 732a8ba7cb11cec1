"""A watch's stored captures as documents, with the shortcuts that spare a parse."""

from collections.abc import Callable, MutableMapping, MutableSequence, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from msgspec.structs import replace

from watcher.config.schema import Settings
from watcher.content.documents.opaque import read_opaque
from watcher.content.patching import find_patch, is_only_chrome, to_compare
from watcher.content.selectors.selection import Selection
from watcher.diff.blocks import compare_documents
from watcher.errors import TooLargeError, TruncatedError
from watcher.noise.rules import Rules
from watcher.records import Block, Capture, Difference, Document, Outline, Source, outline_of
from watcher.records.packed import PackedDocument, PatchedReading, patched
from watcher.store import captures, readings, secrets
from watcher.store.captures import CaptureWriter
from watcher.store.database import Store
from watcher.store.spool import SpooledDict, SpooledList
from watcher.subprocesses import WorkerProcess
from watcher.utils import digest
from watcher.verdicts.loader import DocumentLoader, Texts, capture_times
from watcher.version import VERSION

LARGE_BYTES = 1_000_000
LONGEST_STORED_VALUE = 100_000
MOST_BLOCK_KEYS = 10_000

_V = TypeVar("_V")


@dataclass(frozen=True)
class Patched:
    """A page that was read without a parse."""

    outline: Outline
    is_only_chrome: bool
    document: Callable[[], Document]


class DocumentCache(DocumentLoader):
    """With a `writer`, it sees what that has yet to write, and what it parses is stored too."""

    def __init__(
        self, store: Store, watch_id: str, settings: Settings, writer: CaptureWriter | None = None
    ) -> None:
        super().__init__(
            Rules.from_settings(settings), self._body, secrets.redactor(store, watch_id)
        )
        self.worker: WorkerProcess | None = None
        """Where large pages are parsed and compared, when other watches share this process."""
        self._store, self._watch_id, self._writer = store, watch_id, writer
        self._selected: dict[str, tuple[str, Texts | None]] = {}
        """By key: the body's hash, and the value unless it is stored."""
        self._block_keys = self.mapping(tuple[Block, str])
        self.forget_differences()

    def mapping(self, kind: type[_V]) -> MutableMapping[Any, _V]:
        return SpooledDict(kind, self._store.path.parent)

    def sequence(self, kind: type[_V]) -> MutableSequence[_V]:
        return SpooledList(kind, self._store.path.parent)

    def _body(self, capture: Capture) -> bytes:
        unwritten = self._writer.body(capture.body_hash) if self._writer else None
        return captures.body(self._store, capture.body_hash) if unwritten is None else unwritten

    def _call(self, work: Callable[..., Any], size: int, *arguments: object) -> Any:
        return (
            self.worker.call(work, *arguments)
            if self.worker and size > LARGE_BYTES
            else work(*arguments)
        )

    def key(self, capture: Capture) -> str:
        source = capture.body_hash, capture.url, capture.content_type
        # With the version in it, an upgrade never compares an old reading with a new one.
        return digest(*source, self.rules.reading_key, VERSION, *self.redactor.secrets)

    def cached_outline(self, capture: Capture) -> Outline | None:
        if capture.embedded:
            return None  # A page and each of its frames have a reading of their own.
        key = self.key(capture)
        if self._writer and key in self._writer.readings:
            return self._writer.readings[key][0]
        return readings.outline(self._store, self._watch_id, key)

    def outline(self, capture: Capture) -> Outline:
        return self.cached_outline(capture) or super().outline(capture)

    def _cached(self, key: str) -> Document | None:
        unwritten = self._writer.readings.get(key) if self._writer else None
        if unwritten and isinstance(unwritten[1], Document):
            return unwritten[1]
        stored = self._packed(key)
        return stored[1].unpacked() if stored else None

    def _packed(self, key: str) -> tuple[str, PackedDocument] | None:
        if self._writer and key in self._writer.readings:
            self._writer.flush()
        return readings.document(self._store, self._watch_id, key)

    def _load(self, capture: Capture, exact: bool) -> Document:
        key = self.key(capture)
        document = self._cached(key)
        if document is None or (exact and document.is_patched):
            try:
                document = super()._load(capture, exact)
            except (TooLargeError, TruncatedError) as error:
                # A fetched page that is past a limit fails before it is stored. This body is a
                # target's, or was stored under other limits, and must not block later captures.
                source = Source(self.body(capture), capture.url)
                return read_opaque(source, f"This stored version cannot be read ({error})")
            if self._writer:
                self._writer.add_reading(key, outline_of(document), document)
        return document

    def _select(self, capture: Capture, selection: Selection) -> Texts:
        key = digest(self.key(capture), ascii(selection))
        stored = readings.value(self._store, self._watch_id, key)
        texts = stored or super()._select(capture, selection)
        self._selected[key] = capture.body_hash, None if stored else texts
        return texts

    def store_values(self, body_hashes: Set[str]) -> set[str]:
        """Those that were selected from these bodies. Returns their keys."""
        kept = {key: texts for key, (body, texts) in self._selected.items() if body in body_hashes}
        for key, texts in kept.items():
            if texts and len(texts[1] or "") <= LONGEST_STORED_VALUE:
                # A lone surrogate cannot be packed.
                with suppress(UnicodeEncodeError):
                    readings.add_value(self._store, self._watch_id, key, texts)
        return set(kept)

    def words(self, capture: Capture) -> Sequence[Block | readings.Words]:
        """The blocks, for a caller that needs only their text and labels."""
        stored = readings.words(self._store, self._watch_id, self.key(capture))
        return self.document(capture).blocks if stored is None or capture.embedded else stored

    def patched(self, known: Capture, capture: Capture, body: bytes) -> Patched | None:
        """Reads the capture without a parse, if it differs from `known` in noise alone."""
        is_alike = (known.url, known.content_type) == (capture.url, capture.content_type)
        is_alike &= known.indexing == capture.indexing
        stored = self._packed(self.key(known)) if is_alike else None
        if stored is None:
            return None
        (base, packed), bodies = stored, (self.body(known), body)
        # A redacted document no longer lines up with its body.
        if any(self.redactor.body(each) != each for each in bodies):
            return None
        patch = find_patch(packed, *bodies, self._is_noise)
        if patch is None:
            return None
        before, after = to_compare(packed, patch)
        difference = compare_documents(before, after, self.rules, capture_times(known, capture))
        if difference.edits:
            return None
        self._keep_difference(known.bare.unchecked, capture, difference)
        if is_only_chrome(patch):
            whole = cache(lambda: patched(packed.unpacked(), patch))
            found = Patched(self.outline(known.bare), True, whole)
        else:
            found = Patched(outline_of(after), False, lambda: after)
        if self._writer:
            reading = PatchedReading(base, {**(packed.patch or {}), **patch})
            self._writer.add_reading(self.key(capture), found.outline, reading)
        return found

    def _is_noise(self, old: Block, new: Block) -> bool:
        # Without its page's address, a stamp that every page has is masked only once.
        return self.block_key(replace(old, base="")) == self.block_key(replace(new, base=""))

    def difference(self, before: Capture, after: Capture) -> Difference:
        is_alike = (before.content_type, before.indexing) == (after.content_type, after.indexing)
        if is_alike and before.content == after.content:
            return _NONE
        before, after = before.unchecked, after.unchecked
        kept = self._differences.get(hash((before, after)))
        if kept and kept[:2] == (before, after):
            return kept[2]
        difference = super().difference(before, after)
        self._keep_difference(before, after, difference)
        return difference

    def _keep_difference(self, before: Capture, after: Capture, difference: Difference) -> None:
        # By hash, or the keys would hold every capture of a large site in memory.
        self._differences[hash((before, after))] = before, after, difference

    def block_key(self, block: Block) -> str:
        """Masking is slow, and several steps ask for the keys of the same edits."""
        known, key = self._block_keys.get(hash(block), (None, ""))
        if known != block:
            key = super().block_key(block)
            if len(self._block_keys) < MOST_BLOCK_KEYS:
                self._block_keys[hash(block)] = block, key
        return key

    def forget_differences(self) -> None:
        self._differences = self.mapping(tuple[Capture, Capture, Difference])


_NONE = Difference()
