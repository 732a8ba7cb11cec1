"""The chain that binds each version of a page to the one before, and the result of checking it.

A version's *record* is five hashes in a row, and its chain hash is the hash of that. Each fact
has a hash of its own so that a check can say which one was altered. A version with frames or
main pictures has a sixth hash, of those.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Protocol

from watcher.config.credentials import shown_url
from watcher.provenance.merkle import HASH_BYTES
from watcher.records import Record, Resource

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


def embedded_hash(embedded: Sequence[Resource]) -> bytes:
    """Empty for a version that has none."""
    texts = (t for r in embedded for t in (r.role, r.url, r.final_url, r.content_type, r.body_hash))
    joined = b"".join(sha256(text.encode()).digest() for text in texts)
    return sha256(joined).digest() if embedded else b""


def record_of(facts: Facts, previous: bytes, embedded: Sequence[Resource] = ()) -> bytes:
    """`previous` is the chain hash of the page's version before."""
    return b"".join([*_digests(facts), previous, embedded_hash(embedded)])


def chain_hash(record: bytes) -> bytes:
    return sha256(b"\x02" + record).digest()


def previous_in(record: bytes) -> bytes:
    return record[_FACTS_BYTES : _FACTS_BYTES + HASH_BYTES]


def embedded_in(record: bytes) -> bytes:
    return record[_FACTS_BYTES + HASH_BYTES :]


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


def altered_part(facts: Facts) -> BrokenProofError:
    return BrokenProofError(f"A frame or picture of {name_of(facts)} was altered or dropped.")


def name_of(facts: Facts) -> str:
    return f"the version of {shown_url(facts.url)} captured at {facts.captured_at}"
