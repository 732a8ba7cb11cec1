"""The chain that binds each version of a page to the one before, and the result of checking it.

A version's *record* is five hashes in a row, and its chain hash is the hash of that. Each fact
has a hash of its own so that a check can say which one was altered.
"""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Protocol

from watcher.config.credentials import shown_url
from watcher.provenance.merkle import HASH_BYTES
from watcher.records import Record

NO_PREVIOUS = bytes(HASH_BYTES)
_FACT_NAMES = ("URL", "date", "content type", "body")
_FACTS_BYTES = len(_FACT_NAMES) * HASH_BYTES


class Facts(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def captured_at(self) -> str: ...
    @property
    def content_type(self) -> str: ...
    @property
    def body_hash(self) -> str: ...


def _digests(facts: Facts) -> list[bytes]:
    texts = (facts.url, facts.captured_at, facts.content_type, facts.body_hash)
    return [sha256(text.encode()).digest() for text in texts]


def record_of(facts: Facts, previous: bytes) -> bytes:
    """`previous` is the chain hash of the page's version before."""
    return b"".join([*_digests(facts), previous])


def chain_hash(record: bytes) -> bytes:
    return sha256(b"\x02" + record).digest()


def previous_in(record: bytes) -> bytes:
    return record[_FACTS_BYTES:]


def altered_fact(facts: Facts, record: bytes) -> str | None:
    """The name of the first fact that is not as recorded."""
    for index, digest in enumerate(_digests(facts)):
        if not record.startswith(digest, index * HASH_BYTES):
            return _FACT_NAMES[index]
    return None


@dataclass(frozen=True)
class VerificationResult(Record):
    """What a check of a bundle or a store found."""

    holds: bool
    problem: str | None = None
    """The first thing that was found altered."""
    notes: list[str] = field(default_factory=list)


class BrokenProofError(Exception):
    """Ends a check. The message becomes the result's problem."""


def name_of(facts: Facts) -> str:
    return f"the version of {shown_url(facts.url)} captured at {facts.captured_at}"
