"""Sealing: a watch's new versions are chained, and appended to its Merkle tree."""

from dataclasses import dataclass
from typing import Literal

from watcher.errors import WatcherError
from watcher.provenance import chain
from watcher.provenance.merkle import HASH_BYTES, CompactTree, Subtree
from watcher.records import Record, Version
from watcher.store import resources, seals, services, versions
from watcher.store.database import Store
from watcher.store.seals import Leaf, Seal


class AlteredError(WatcherError):
    """The store is not as it was sealed, so nothing more is built on it."""

    def __init__(self, watch_id: str) -> None:
        super().__init__(
            f"The record of {watch_id!r} is not as it was sealed; "
            f"`watcher verify {watch_id}` says what was altered, and a backup can restore it."
        )


def seal(store: Store, watch_id: str, now: str) -> Seal | None:
    """Returns the new seal, or None when every version was sealed already."""
    if not seals.count_unsealed(store, watch_id):
        return None
    with store.transaction():
        # Counted again under the lock: another process may have got here first.
        if not (unsealed := seals.count_unsealed(store, watch_id)):
            return None
        last = seals.last_leaf(store, watch_id)
        tree = _sealed_tree(store, watch_id, last.position + 1 if last else 0)
        size = tree.size + unsealed
        for version in versions.of_watch(store, watch_id, after=last.version if last else 0):
            before = seals.last_leaf_of_page(store, version.page)
            previous = chain.chain_hash(before.record) if before else chain.NO_PREVIOUS
            embedded = resources.embedded_in_version(store, version.id)
            record, position = chain.record_of(version, previous, embedded), tree.size
            subtrees = b"".join(tree.append(chain.chain_hash(record)))
            leaf = Leaf(position, version.id, version.page, size, record, subtrees)
            seals.add_leaf(store, watch_id, leaf)
        if tree.size != size:
            raise AlteredError(watch_id)
        made = Seal(size, tree.root(), now)
        seals.add(store, watch_id, made)
    return made


def stored_subtrees(store: Store, watch_id: str) -> Subtree:
    def subtree(end: int, height: int) -> bytes:
        leaf = seals.leaf_at(store, watch_id, end - 1)
        if leaf is None:
            raise AlteredError(watch_id)
        return leaf.subtrees[height * HASH_BYTES : (height + 1) * HASH_BYTES]

    return subtree


def _sealed_tree(store: Store, watch_id: str, size: int) -> CompactTree:
    """Raises AlteredError if the tree was cut or altered, since a new seal would hide that."""
    tree = CompactTree.of(stored_subtrees(store, watch_id), 0, size)
    newest = seals.newest(store, watch_id)
    sealed = (newest.size, newest.root) if newest else (0, CompactTree().root())
    if sealed != (size, tree.root()) or seals.tree_size(store, watch_id) != size:
        raise AlteredError(watch_id)
    return tree


@dataclass(frozen=True)
class ProofState(Record):
    """The state of a version's proof, as stored. Nothing is verified."""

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
