"""Builds a version's proof from the store."""

from dataclasses import dataclass
from typing import Literal

from watcher.errors import NotFoundError
from watcher.provenance import bundles, chain, merkle
from watcher.provenance.bundles import Bundle, Consistency, Inclusion, Link, NotProved
from watcher.provenance.chain import BrokenProofError, name_of
from watcher.provenance.sealing import AlteredError, stored_subtrees
from watcher.provenance.verifying import stored_body
from watcher.records import Record, Version
from watcher.store import seals, services, versions
from watcher.store.database import Store
from watcher.store.seals import Leaf


@dataclass(frozen=True)
class ProofState(Record):
    """How far a version's proof has come, as the store has it. Nothing is checked."""

    state: Literal["unsealed", "sealed", "pending", "anchored"]
    chain_hash: str | None = None
    root: str | None = None
    block_height: int | None = None
    header_checked: bool = False


def proof_of(store: Store, version: Version) -> ProofState:
    leaf = seals.leaf_of(store, version.id)
    if leaf is None:
        return ProofState("unsealed")
    anchor = services.best_anchor(store, version.watch, leaf.position)
    seal = seals.get(store, version.watch, anchor.size if anchor else leaf.first_seal)
    if seal is None:
        return ProofState("unsealed")
    hashes = chain.chain_hash(leaf.record).hex(), seal.root.hex()
    if anchor is None:
        return ProofState("sealed", *hashes)
    if anchor.block_height is None:
        return ProofState("pending", *hashes)
    return ProofState("anchored", *hashes, anchor.block_height, anchor.header_checked)


def bundle_of(store: Store, version: Version) -> bytes:
    """For a version that is sealed. A bundle that would not hold is never handed out."""
    try:
        with seals.snapshot(store):
            bundle = _assemble(store, version)
        bundles.check(bundle)
    except (BrokenProofError, seals.DamagedError):
        raise AlteredError(version.watch) from None
    return bundles.encode(bundle)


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
    return Bundle(
        format=bundles.FORMAT,
        version=_link(version, leaf),
        earlier_versions=[_link(by_id[each.version], each) for each in earlier],
        seal=Inclusion(seal.root.hex(), seal.size, leaf.position, _hex(inclusion)),
        newest_seal=later,
        not_proved=NotProved(bundles.CAUTION, watch_id, seal.sealed_at),
        ots=anchor.ots if anchor else None,
        body=body,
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
