"""Turns captures into documents under today's rules, parsing each body once."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from watcher.content.documents.opaque import read_opaque
from watcher.content.redaction import redacted
from watcher.content.retouching import retouched
from watcher.diff.blocks import compare_documents
from watcher.errors import TooLargeError, UnreadableError
from watcher.noise.masks import masked_key
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.records import Block, Capture, Difference, Document, Outline, Source, outline_of
from watcher.store import captures, readings, secrets
from watcher.store.captures import NewCapture
from watcher.store.database import Store
from watcher.subprocesses import WorkerProcess
from watcher.utils import digest
from watcher.version import VERSION

BATCH_CAPTURES = 40
BATCH_BYTES = 8_000_000
DOCUMENTS_AT_HAND = 4
SLOW_TO_PARSE_BYTES = 1_000_000
SLOW_TO_COMPARE_BLOCKS = 5000


class DocumentCache:
    def __init__(self, store: Store, watch_id: str, rules: Rules, *, writes: bool = True) -> None:
        self.rules = rules
        self.redactor = secrets.redactor(store, watch_id)
        self.aside: WorkerProcess | None = None
        """Where large pages are parsed and compared, when other watches share this process."""
        self._store = store
        self._watch_id = watch_id
        self._writes = writes
        self._new_captures: list[NewCapture] = []
        self._new_readings: dict[str, tuple[Outline, Document]] = {}
        self._at_hand: OrderedDict[str, Document] = OrderedDict()
        self._differences: dict[tuple[Capture, Capture], Difference] = {}

    def key(self, capture: Capture) -> str:
        source = capture.body_hash, capture.url, capture.content_type
        # With the version in it, an upgrade never compares an old reading with a new one.
        return digest(*source, self.rules.reading_key, VERSION, *self.redactor.secrets)

    def cached_outline(self, capture: Capture) -> Outline | None:
        key = self.key(capture)
        if key in self._new_readings:
            return self._new_readings[key][0]
        return readings.outline(self._store, self._watch_id, key)

    def parse(self, capture: Capture, body: bytes | None = None) -> Document:
        """Raises UnreadableError."""
        if body is None:
            body = self.body(capture)
        source = Source(body, capture.url, capture.content_type)
        if self.aside and len(body) > SLOW_TO_PARSE_BYTES:
            return redacted(self.aside.call(read_document, source, self.rules), self.redactor)
        return redacted(read_document(source, self.rules), self.redactor)

    def retouch(self, known: Capture, capture: Capture, body: bytes) -> Document | None:
        """The capture's document without a parse, if it differs from `known` in noise alone."""
        is_alike = (known.url, known.content_type) == (capture.url, capture.content_type)
        before = self._cached_document(self.key(known)) if is_alike else None
        if before is None:
            return None
        bodies = self.body(known), body
        # A redacted document no longer lines up with its body.
        if any(self.redactor.body(each) != each for each in bodies):
            return None
        after = retouched(before, *bodies, lambda a, b: self.block_key(a) == self.block_key(b))
        if after is None:
            return None
        difference = compare_documents(before, after, self.rules, _times(known, capture))
        if difference.edits:
            return None
        self._differences[known, capture] = difference
        return after

    def body(self, capture: Capture) -> bytes:
        for new in self._new_captures:
            if new.capture.body_hash == capture.body_hash:
                return new.body
        return captures.body(self._store, capture.body_hash)

    def outline(self, capture: Capture) -> Outline:
        return self.cached_outline(capture) or outline_of(self.document(capture))

    def _cached_document(self, key: str) -> Document | None:
        if key in self._new_readings:
            return self._new_readings[key][1]
        return self._at_hand.get(key) or readings.document(self._store, self._watch_id, key)

    def document(self, capture: Capture, *, parsed: bool = False) -> Document:
        """With `parsed`, never one that was retouched."""
        key = self.key(capture)
        document = self._cached_document(key)
        if document is None or (parsed and document.retouched):
            try:
                document = self.parse(capture)
            except TooLargeError as error:
                # A fetched page that is past a limit fails before it is stored. This body is a
                # target's, or was stored under other limits, and must not block later captures.
                source = Source(self.body(capture), capture.url)
                return read_opaque(source, f"This stored version cannot be read ({error})")
            if self._writes:
                self.keep_reading(capture, outline_of(document), document)
        self._at_hand[key] = document
        if len(self._at_hand) > DOCUMENTS_AT_HAND:
            self._at_hand.popitem(last=False)
        return document

    def words(self, capture: Capture) -> Sequence[Block | readings.Words]:
        """The blocks, for a caller that needs only their text and labels."""
        stored = readings.words(self._store, self._watch_id, self.key(capture))
        return self.document(capture).blocks if stored is None else stored

    def compare(self, before: Capture, after: Capture) -> Difference:
        if before.body_hash == after.body_hash and before.content_type == after.content_type:
            return Difference()
        if (before, after) not in self._differences:
            difference = self._compare(before, after)
            if difference.edits and before.url != after.url:
                # Relative links lead elsewhere from a new address, though nobody edited them.
                rebased = self._compare(replace(before, url=after.url), after)
                difference = min(difference, rebased, key=lambda each: len(each.edits))
            self._differences[before, after] = difference
        return self._differences[before, after]

    def _compare(self, before: Capture, after: Capture) -> Difference:
        old, new = self.document(before, parsed=True), self.document(after, parsed=True)
        times = _times(before, after)
        if self.aside and len(old.blocks) + len(new.blocks) > SLOW_TO_COMPARE_BLOCKS:
            return self.aside.call(compare_documents, old, new, self.rules, times)
        return compare_documents(old, new, self.rules, times)

    def forget_differences(self) -> None:
        self._differences.clear()

    def block_key(self, block: Block) -> str:
        try:
            return masked_key(block, self.rules)
        except UnreadableError:
            return block.text

    def keep_capture(self, new: NewCapture) -> None:
        self._new_captures.append(new)
        if (
            len(self._new_captures) >= BATCH_CAPTURES
            or sum(len(each.body) for each in self._new_captures) >= BATCH_BYTES
        ):
            self.flush()

    def keep_reading(self, capture: Capture, outline: Outline, document: Document) -> None:
        self._new_readings[self.key(capture)] = outline, document
        if len(self._new_readings) > BATCH_CAPTURES:
            self.flush()

    def flush(self) -> None:
        if not self._new_captures and not self._new_readings:
            return
        # Packed before the write lock is taken, for other watches wait for that.
        rows = [readings.packed(key, *reading) for key, reading in self._new_readings.items()]
        bodies = captures.packed_bodies(self._store, self._new_captures)
        with self._store.transaction():
            captures.add(self._store, self._watch_id, self._new_captures, bodies)
            readings.add(self._store, self._watch_id, rows)
        self._new_captures.clear()
        self._new_readings.clear()


def _times(before: Capture, after: Capture) -> tuple[datetime, datetime]:
    return datetime.fromisoformat(before.fetched_at), datetime.fromisoformat(after.fetched_at)
