"""The proof bundle: one JSON file with a version and all that is needed to check it."""

import json
import re
from hashlib import sha256
from typing import Annotated, Any, Final, Literal

import msgspec

from watcher.errors import UsageError
from watcher.provenance import chain, merkle
from watcher.provenance.chain import BrokenProofError, VerificationResult, name_of
from watcher.provenance.timestamps.checking import check_ots

FORMAT: Final = "watcher-proof-1"
CAUTION: Final = "No hash binds this object, nor any size or position."

Hash = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

# Either mark is enough, so that damage to one does not make a bundle pass for another file.
_MARKS = re.compile(rb'"watcher-proof-\d|"earlier_versions"\s*:')


class _Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown key is refused: a reader would take it for something that had been checked."""


class Link(_Part, frozen=True):
    url: str
    captured_at: str
    content_type: str
    body_hash: Hash
    record: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{320}\Z")]
    chain_hash: Hash


class Inclusion(_Part, frozen=True):
    root: Hash
    size: Count
    position: Count
    inclusion: list[Hash]


class Consistency(_Part, frozen=True):
    root: Hash
    size: Count
    consistency: list[Hash]


class NotProved(_Part, frozen=True):
    caution: Literal["No hash binds this object, nor any size or position."]
    watch: str
    sealed_at: str


class Bundle(_Part, frozen=True):
    format: Literal["watcher-proof-1"]
    version: Link
    earlier_versions: list[Link]
    seal: Inclusion
    newest_seal: Consistency | None
    not_proved: NotProved
    ots: bytes | None
    body: bytes


def encode(bundle: Bundle) -> bytes:
    return msgspec.json.format(msgspec.json.encode(bundle), indent=2) + b"\n"


def verify(
    data: bytes, *, name: str = "That", bitcoin_api: str | None = None
) -> VerificationResult:
    """Raises UsageError for what is no bundle at all."""
    try:
        bundle = _decode(data, name)
        check(bundle)
        return VerificationResult(
            True, notes=[*_findings(bundle), _check_timestamp(bundle, bitcoin_api)]
        )
    except BrokenProofError as broken:
        return VerificationResult(False, str(broken))


def check(bundle: Bundle) -> None:
    """Raises BrokenProofError unless the hashes lead from the body to the roots."""
    _check_chain(bundle)
    _check_tree(bundle)


def _decode(data: bytes, name: str) -> Bundle:
    mark = _MARKS.search(data)
    if not mark or (mark.start() > 1000 and b"{" not in data[:8]):
        raise UsageError(f"{name} is not a proof bundle; give a file that `watcher prove` wrote.")
    try:
        fields = json.loads(data, object_pairs_hook=_without_repeats)
        stated = str(fields.get("format")) if isinstance(fields, dict) else ""
        if stated != FORMAT and re.fullmatch(r"watcher-proof-[1-9]\d*", stated):
            raise UsageError(f"{name} is in a newer format; upgrade watcher to check it.")
        # By way of bytes, which refuses the lone surrogates that `json` lets through.
        return msgspec.json.decode(msgspec.json.encode(fields), type=Bundle)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise BrokenProofError(f"The bundle is damaged: {str(error)[:200]}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a person might read one value while the other was checked."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is given twice")
    return fields


def _check_chain(bundle: Bundle) -> None:
    links = [*bundle.earlier_versions, bundle.version]
    if sha256(bundle.body).hexdigest() != bundle.version.body_hash:
        raise BrokenProofError(f"The body of {name_of(bundle.version)} was altered.")
    for link in links:
        record = bytes.fromhex(link.record)
        if chain.chain_hash(record).hex() != link.chain_hash:
            raise BrokenProofError(f"The chain hash of {name_of(link)} does not fit its record.")
        if fact := chain.altered_fact(link, record):
            raise BrokenProofError(f"The {fact} of {name_of(link)} was altered.")
    known = [chain.NO_PREVIOUS.hex(), *(link.chain_hash for link in links)]
    for link, before in zip(links, known, strict=False):
        previous = chain.previous_in(bytes.fromhex(link.record)).hex()
        if previous != before:
            raise BrokenProofError(
                f"The versions were reordered: {name_of(link)} is out of place."
                if previous in known
                else f"The version before {name_of(link)} was dropped or replaced."
            )


def _check_tree(bundle: Bundle) -> None:
    seal, newest = bundle.seal, bundle.newest_seal
    leaf = merkle.leaf_hash(bytes.fromhex(bundle.version.chain_hash))
    root = bytes.fromhex(seal.root)
    if not merkle.is_included(leaf, seal.position, seal.size, _raw(seal.inclusion), root):
        raise BrokenProofError(
            "The version is not under the sealed root: "
            "it, the root or the inclusion proof was altered."
        )
    if newest and not merkle.is_consistent(
        seal.size, root, newest.size, bytes.fromhex(newest.root), _raw(newest.consistency)
    ):
        raise BrokenProofError(
            "The newest root does not extend the sealed root: "
            "it or the consistency proof was altered."
        )


def _raw(hashes: list[str]) -> list[bytes]:
    return [bytes.fromhex(each) for each in hashes]


def _findings(bundle: Bundle) -> list[str]:
    version = bundle.version
    findings = [
        f"It is version {len(bundle.earlier_versions) + 1} of {version.url}, "
        f"recorded as captured at {version.captured_at}.",
        f"Its body has the SHA-256 {version.body_hash}.",
        f"It is sealed under the root {bundle.seal.root}.",
    ]
    if bundle.newest_seal:
        findings.append(f"The later root {bundle.newest_seal.root} extends that one.")
    return findings


def _check_timestamp(bundle: Bundle, bitcoin_api: str | None) -> str:
    if bundle.ots is None:
        return (
            "It has no timestamp: unless you had that root from elsewhere, "
            "its date rests on its maker's word."
        )
    checked = check_ots(bytes.fromhex(bundle.seal.root), bundle.ots, bitcoin_api)
    if not checked.holds:
        raise BrokenProofError(checked.sentence)
    return checked.sentence
