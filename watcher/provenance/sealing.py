"""Sealing: a watch's new versions are chained, and appended to its Merkle tree."""

from watcher.errors import WatcherError
from watcher.provenance import chain
from watcher.provenance.merkle import HASH_BYTES, CompactTree, Subtree
from watcher.store import seals, versions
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
            record, position = chain.record_of(version, previous), tree.size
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
    """A new seal on a tree that was cut back or altered would hide that."""
    tree = CompactTree.of(stored_subtrees(store, watch_id), 0, size)
    newest = seals.newest(store, watch_id)
    sealed = (newest.size, newest.root) if newest else (0, CompactTree().root())
    if sealed != (size, tree.root()) or seals.tree_size(store, watch_id) != size:
        raise AlteredError(watch_id)
    return tree
