"""What a .ots file shows about a sealed root."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from watcher import extras
from watcher.errors import UnreadableError

if TYPE_CHECKING:
    from watcher.provenance.timestamps.proofs import BlockClaim

HEADER_SECONDS = 20
MAX_BLOCKS_ASKED = 8

# The format's mark, its version, and the tag of SHA-256. The subject's digest comes next.
_OPENING = b"\x00OpenTimestamps\x00\x00Proof\x00\xbf\x89\xe2\xe8\x84\xe8\x92\x94\x01\x08"
_DAMAGED = "The timestamp is damaged: it is not an OpenTimestamps proof of a SHA-256 digest."


@dataclass(frozen=True)
class OtsCheck:
    holds: bool
    """False when the proof is shown to be wrong. The sentence says how much was checked."""
    sentence: str


def check_ots(root: bytes, ots: bytes, bitcoin_api: str | None = None) -> OtsCheck:
    """Uses the network only if `bitcoin_api` is given."""
    if not ots.startswith(_OPENING):
        return OtsCheck(False, _DAMAGED)
    if not ots.startswith(hashlib.sha256(root).digest(), len(_OPENING)):
        return OtsCheck(False, "The timestamp is for something other than this root.")
    if not extras.is_installed("provenance"):
        return OtsCheck(
            True,
            "The timestamp names this root, but the rest of it was not read; "
            f"{extras.how_to_install('provenance')}.",
        )
    from watcher.provenance.timestamps import proofs

    try:
        stamp = proofs.read(ots)
    except UnreadableError:
        return OtsCheck(False, _DAMAGED)
    if claims := proofs.claims(stamp):
        if bitcoin_api:
            return _against_headers(claims[:MAX_BLOCKS_ASKED], bitcoin_api)
        return _unchecked(claims[0], "no Bitcoin API was given")
    if calendars := sorted({promise.calendar for promise in proofs.promises(stamp)}):
        return OtsCheck(
            True,
            f"The timestamp is pending at {', '.join(calendars)}, "
            "and proves no time until it is in a Bitcoin block.",
        )
    return OtsCheck(False, "The timestamp names neither a Bitcoin block nor a calendar.")


def _against_headers(claims: list[BlockClaim], api: str) -> OtsCheck:
    from watcher.provenance.timestamps.bitcoin import HeaderError, header_at

    refuted = unchecked = None
    for claim in claims:
        try:
            header = header_at(api, claim.height, HEADER_SECONDS)
        except HeaderError as error:
            unchecked = unchecked or _unchecked(claim, str(error))
            continue
        if header.merkle_root == claim.merkle_root:
            return OtsCheck(
                True,
                f"The timestamp is verified against the header of Bitcoin block {claim.height}, "
                f"mined at about {header.mined_at}.",
            )
        refuted = refuted or OtsCheck(
            False, f"The timestamp is false: Bitcoin block {claim.height} does not hold it."
        )
    outcome = refuted or unchecked
    assert outcome
    return outcome


def _unchecked(claim: BlockClaim, why: str) -> OtsCheck:
    return OtsCheck(
        True,
        f"The timestamp names Bitcoin block {claim.height}, whose header was not checked: {why}.",
    )
