"""Reading, writing and pruning OpenTimestamps proofs. This needs the [provenance] extra."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from opentimestamps.core.notary import BitcoinBlockHeaderAttestation, PendingAttestation
from opentimestamps.core.op import OpAppend, OpSHA256
from opentimestamps.core.serialize import (
    BytesDeserializationContext,
    BytesSerializationContext,
    DeserializationError,
)
from opentimestamps.core.timestamp import DetachedTimestampFile, Timestamp, make_merkle_tree

from watcher.errors import UnreadableError

MAX_BLOCK_HEIGHT = 100_000_000


@dataclass(frozen=True, order=True)
class BlockClaim:
    """A proof's claim that the block at this height has this Merkle root."""

    height: int
    merkle_root: bytes


@dataclass(frozen=True)
class PendingProof:
    """A calendar's promise to put the commitment of `stamp` into a block."""

    calendar: str
    stamp: Timestamp


def begin(root: bytes) -> Timestamp:
    return Timestamp(hashlib.sha256(root).digest())


def join(stamps: Sequence[Timestamp]) -> Timestamp:
    """One Merkle root for them all. Each is salted, so a calendar learns nothing about it."""
    salted = [stamp.ops.add(OpAppend(os.urandom(16))).ops.add(OpSHA256()) for stamp in stamps]
    return make_merkle_tree(salted)


def write(stamp: Timestamp) -> bytes:
    context = BytesSerializationContext()
    DetachedTimestampFile(OpSHA256(), stamp).serialize(context)
    return bytes(context.getbytes())


def read(ots: bytes) -> Timestamp:
    return _parsed(ots, lambda context: DetachedTimestampFile.deserialize(context).timestamp)


def read_reply(reply: bytes, commitment: bytes) -> Timestamp:
    # A lower depth limit than a file has, so that the merged file can still be read.
    return _parsed(reply, lambda context: Timestamp.deserialize(context, commitment, 200))


def is_writable(stamp: Timestamp) -> bool:
    """Whether it would be read back: a calendar's replies can nest too deep."""
    try:
        read(write(stamp))
    except (UnreadableError, ValueError):
        return False
    return True


def _parsed(data: bytes, parse: Callable[[BytesDeserializationContext], Timestamp]) -> Timestamp:
    try:
        context = BytesDeserializationContext(data)
        stamp = parse(context)
        context.assert_eof()
    except (DeserializationError, ValueError, RecursionError) as error:
        raise UnreadableError("not an OpenTimestamps proof") from error
    if any(c.height > MAX_BLOCK_HEIGHT or len(c.merkle_root) != 32 for c in claims(stamp)):
        raise UnreadableError("not an OpenTimestamps proof")
    return stamp


def claims(stamp: Timestamp) -> list[BlockClaim]:
    """Earliest first."""
    return sorted(
        {
            BlockClaim(attestation.height, message)
            for message, attestation in stamp.all_attestations()
            if isinstance(attestation, BitcoinBlockHeaderAttestation)
        }
    )


def promises(stamp: Timestamp) -> list[PendingProof]:
    own = [
        PendingProof(each.uri, stamp)
        for each in stamp.attestations
        if isinstance(each, PendingAttestation)
    ]
    return own + [promise for later in stamp.ops.values() for promise in promises(later)]


def drop(stamp: Timestamp, claim: BlockClaim) -> None:
    """Take a false claim out, with the steps that led only to it."""
    if stamp.msg == claim.merkle_root:
        stamp.attestations.discard(BitcoinBlockHeaderAttestation(claim.height))
    for step, later in list(stamp.ops.items()):
        drop(later, claim)
        if not later.attestations and not later.ops:
            del stamp.ops[step]
