"""Checks a .ots file against a sealed root, and against Bitcoin's block headers."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from time import monotonic
from typing import TYPE_CHECKING

from watcher import extras
from watcher.config.credentials import without_login
from watcher.download import http
from watcher.errors import UnreadableError, WatcherError
from watcher.provenance.chain import BrokenProofError
from watcher.utils import timestamp

if TYPE_CHECKING:
    from watcher.provenance.ots import BlockClaim

HEADER_SECONDS = 20
MAX_BLOCKS_ASKED = 8
# No block of Bitcoin's main chain may have been easier to mine than this.
EASIEST_TARGET = 0xFFFF << 208

# The format's magic bytes, its version, and the tag of SHA-256. The stamped digest comes next.
_OTS_PREFIX = b"\x00OpenTimestamps\x00\x00Proof\x00\xbf\x89\xe2\xe8\x84\xe8\x92\x94\x01\x08"
_DAMAGED = "The timestamp is damaged: it is not an OpenTimestamps proof of a SHA-256 digest."
_UNCHECKED = "The timestamp names Bitcoin block {}, whose header was not checked: {}."


class HeaderError(WatcherError):
    """The API gave no valid header. The proof may still be right. The message is a clause."""


@dataclass(frozen=True)
class BlockHeader:
    merkle_root: bytes
    mined_at: str


def check_ots(root: bytes, data: bytes, bitcoin_api: str | None = None) -> str:
    """Returns a sentence that says how much was checked. Raises BrokenProofError if it is wrong.

    Uses the network only if `bitcoin_api` is given.
    """
    if not data.startswith(_OTS_PREFIX):
        raise BrokenProofError(_DAMAGED)
    if not data.startswith(sha256(root).digest(), len(_OTS_PREFIX)):
        raise BrokenProofError("The timestamp is for something other than this root.")
    if not extras.is_installed("provenance"):
        return (
            "The timestamp names this root, but the rest of it was not read; "
            f"{extras.how_to_install('provenance')}."
        )
    from watcher.provenance import ots

    try:
        stamp = ots.read(data)
    except UnreadableError:
        raise BrokenProofError(_DAMAGED) from None
    if claims := ots.claims(stamp):
        if bitcoin_api:
            return _check_claims(claims[:MAX_BLOCKS_ASKED], bitcoin_api)
        return _UNCHECKED.format(claims[0].height, "no Bitcoin API was given")
    if calendars := sorted({promise.calendar for promise in ots.promises(stamp)}):
        return (
            f"The timestamp is pending at {', '.join(calendars)}, "
            "and proves no time until it is in a Bitcoin block."
        )
    raise BrokenProofError("The timestamp names neither a Bitcoin block nor a calendar.")


def _check_claims(claims: list[BlockClaim], api: str) -> str:
    """One true claim is enough."""
    refuted, unchecked = [], []
    for claim in claims:
        try:
            header = header_at(api, claim.height, HEADER_SECONDS)
        except HeaderError as error:
            unchecked.append(_UNCHECKED.format(claim.height, error))
            continue
        if header.merkle_root == claim.merkle_root:
            return (
                f"The timestamp is verified against the header of Bitcoin block {claim.height}, "
                f"mined at about {header.mined_at}."
            )
        refuted.append(f"The timestamp is false: Bitcoin block {claim.height} does not hold it.")
    if refuted:
        raise BrokenProofError(refuted[0])
    return unchecked[0]


def header_at(api: str, height: int, seconds: float) -> BlockHeader:
    """Fetch a header from an Esplora API, and check its hash and its proof of work."""
    name = f"the Bitcoin API at {without_login(api)}"
    deadline = monotonic() + seconds
    try:
        block_hash = _fetch(api, f"block-height/{height}", 32, deadline)
        raw = _fetch(api, f"block/{block_hash.hex()}/header", 80, deadline)
    except http.HttpError as error:
        raise HeaderError(f"{name} {error} when asked for block {height}") from error
    digest = sha256(sha256(raw).digest()).digest()
    if digest[::-1] != block_hash:
        raise HeaderError(f"{name} sent a header that does not have the hash of block {height}")
    if not int.from_bytes(digest, "little") <= _target(raw) <= EASIEST_TARGET:
        raise HeaderError(f"{name} sent a header for block {height} that lacks its proof of work")
    mined = datetime.fromtimestamp(int.from_bytes(raw[68:72], "little"), UTC)
    return BlockHeader(raw[36:68], timestamp(mined))


def _target(header: bytes) -> int:
    mantissa, exponent = int.from_bytes(header[72:75], "little", signed=True), header[75]
    return mantissa << 8 * exponent >> 24


def _fetch(api: str, path: str, size: int, deadline: float) -> bytes:
    reply = http.request(f"{api.rstrip('/')}/{path}", seconds=deadline - monotonic())
    if reply.status != 200:
        raise http.HttpError(f"answered HTTP {reply.status}")
    try:
        data = bytes.fromhex(reply.body.decode("ascii"))
    except ValueError:
        data = b""
    if len(data) != size:
        raise http.HttpError("did not answer as Esplora does")
    return data
