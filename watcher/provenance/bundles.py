"""The proof bundle: one JSON file with a version and all that is needed to check it."""

import json
import re
from hashlib import sha256
from typing import Annotated, Any, Final, Literal, get_args

import msgspec

from watcher.errors import NotFoundError, UsageError
from watcher.provenance import chain, merkle
from watcher.provenance.chain import BrokenProofError, VerificationResult, name_of
from watcher.provenance.sealing import AlteredError, stored_subtrees
from watcher.provenance.timestamps import check_ots
from watcher.provenance.verifying import stored_body, stored_parts
from watcher.records import Resource, Role, Version
from watcher.store import seals, services, versions
from watcher.store.database import Store
from watcher.store.seals import Leaf

Format = Literal["watcher-proof-1", "watcher-proof-2"]
CAUTION: Final = "No hash binds this object, nor any size or position."

Hash = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

# Either is enough, so that a bundle with one of them damaged is still recognized.
_BUNDLE_MARKERS = re.compile(rb'"watcher-proof-\d|"earlier_versions"\s*:')


class _StrictStruct(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown key is refused: a reader would take it for something that had been checked."""


class Link(_StrictStruct, frozen=True):
    url: str
    captured_at: str
    content_type: str
    body_hash: Hash
    record: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{320}([0-9a-f]{64})?\Z")]
    chain_hash: Hash


class Part(_StrictStruct, frozen=True):
    """A frame or a main picture."""

    role: Role
    url: str
    final_url: str
    content_type: str
    body: bytes

    def resource(self) -> Resource:
        body_hash = sha256(self.body).hexdigest()
        return Resource(self.role, self.url, self.final_url, self.content_type, body_hash)


class Inclusion(_StrictStruct, frozen=True):
    root: Hash
    size: Count
    position: Count
    inclusion: list[Hash]


class Consistency(_StrictStruct, frozen=True):
    root: Hash
    size: Count
    consistency: list[Hash]


class NotProved(_StrictStruct, frozen=True):
    caution: Literal["No hash binds this object, nor any size or position."]
    watch: str
    sealed_at: str


class Bundle(_StrictStruct, frozen=True, omit_defaults=True):
    format: Format
    version: Link
    earlier_versions: list[Link]
    seal: Inclusion
    newest_seal: Consistency | None
    not_proved: NotProved
    ots: bytes | None
    body: bytes
    embedded: tuple[Part, ...] = ()


def _format_of(links: list[Link]) -> Format:
    """Use format 1 if possible, so that older verifiers can check the bundle."""
    has_parts = any(chain.embedded_in(bytes.fromhex(link.record)) for link in links)
    return "watcher-proof-2" if has_parts else "watcher-proof-1"


def verify(
    data: bytes, *, name: str = "That", bitcoin_api: str | None = None
) -> VerificationResult:
    """Raises UsageError if the data is not a bundle at all."""
    try:
        bundle = _decode(data, name)
        _check_chain(bundle)
        _check_tree(bundle)
        notes = [*_findings(bundle), _check_timestamp(bundle, bitcoin_api)]
        return VerificationResult(True, notes=notes)
    except BrokenProofError as broken:
        return VerificationResult(False, str(broken))


def _decode(data: bytes, name: str) -> Bundle:
    mark = _BUNDLE_MARKERS.search(data)
    if not mark or (mark.start() > 1000 and b"{" not in data[:8]):
        raise UsageError(f"{name} is not a proof bundle; give a file that `watcher prove` wrote.")
    try:
        fields = json.loads(data, object_pairs_hook=_refuse_duplicate_keys)
        stated = str(fields.get("format")) if isinstance(fields, dict) else ""
        if stated not in get_args(Format) and re.fullmatch(r"watcher-proof-[1-9]\d*", stated):
            raise UsageError(f"{name} is in a newer format; upgrade watcher to check it.")
        # Encoding it again refuses the lone surrogates that `json` lets through.
        return msgspec.json.decode(msgspec.json.encode(fields), type=Bundle)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise BrokenProofError(f"The bundle is damaged: {str(error)[:200]}.") from None


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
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
    parts = chain.embedded_hash([each.resource() for each in bundle.embedded])
    if parts != chain.embedded_in(bytes.fromhex(bundle.version.record)):
        raise chain.altered_part(bundle.version)
    if bundle.format != _format_of(links):
        raise BrokenProofError("The bundle is damaged: its format does not fit its records.")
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
        *(f"It holds the {each.role} {each.url}." for each in bundle.embedded),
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
    return check_ots(bytes.fromhex(bundle.seal.root), bundle.ots, bitcoin_api)


def bundle_of(store: Store, version: Version) -> bytes:
    """The bundle of a sealed version. Raises AlteredError if it would fail its own check."""
    try:
        with seals.snapshot(store):
            bundle = _assemble(store, version)
        _check_chain(bundle)
        _check_tree(bundle)
    except (BrokenProofError, seals.DamagedError):
        raise AlteredError(version.watch) from None
    return msgspec.json.format(msgspec.json.encode(bundle), indent=2) + b"\n"


def _assemble(store: Store, version: Version) -> Bundle:
    watch_id = version.watch
    body = stored_body(store, version)
    if body is None and version.pruned_at:
        raise NotFoundError(
            f"The body of {name_of(version)} was pruned at {version.pruned_at}; "
            "prove another version, or this one from a backup."
        )
    leaf = seals.leaf_of(store, version.id)
    if leaf is None or body is None:
        raise AlteredError(watch_id)
    anchor = services.best_anchor(store, watch_id, leaf.position)
    seal = seals.get(store, watch_id, anchor.size if anchor else leaf.first_seal)
    newest = seals.newest(store, watch_id)
    if seal is None or newest is None:
        raise AlteredError(watch_id)
    subtrees = stored_subtrees(store, watch_id)
    inclusion = merkle.inclusion_proof(subtrees, leaf.position, seal.size)
    later = None
    if newest != seal:
        consistency = merkle.consistency_proof(subtrees, seal.size, newest.size)
        later = Consistency(newest.root.hex(), newest.size, _hex(consistency))
    by_id = {each.id: each for each in versions.of_page(store, version.page)}
    earlier = [each for each in seals.leaves_of_page(store, leaf)[:-1] if each.version in by_id]
    links = [*(_link(by_id[each.version], each) for each in earlier), _link(version, leaf)]
    parts = stored_parts(store, version, leaf).items()
    return Bundle(
        format=_format_of(links),
        version=links[-1],
        earlier_versions=links[:-1],
        seal=Inclusion(seal.root.hex(), seal.size, leaf.position, _hex(inclusion)),
        newest_seal=later,
        not_proved=NotProved(CAUTION, watch_id, seal.sealed_at),
        ots=anchor.ots if anchor else None,
        body=body,
        embedded=tuple(Part(r.role, r.url, r.final_url, r.content_type, data) for r, data in parts),
    )


def _link(version: Version, leaf: Leaf) -> Link:
    return Link(
        url=version.url,
        captured_at=version.captured_at,
        content_type=version.content_type,
        body_hash=version.body_hash,
        record=leaf.record.hex(),
        chain_hash=chain.chain_hash(leaf.record).hex(),
    )


def _hex(hashes: list[bytes]) -> list[str]:
    return [each.hex() for each in hashes]
