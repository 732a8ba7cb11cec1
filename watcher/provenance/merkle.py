"""The Merkle tree of RFC 6962, section 2.1, with SHA-256."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256

HASH_BYTES = 32

Subtree = Callable[[int, int], bytes]
"""Given `end` and `height`, the hash of the 2**height leaves just before position `end`."""


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class CompactTree:
    """The right edge of a tree, which is all that is needed to grow it and to know its root."""

    def __init__(self) -> None:
        self.size = 0
        self._peaks: list[bytes] = []

    @classmethod
    def of(cls, subtree: Subtree, start: int, end: int) -> CompactTree:
        """The tree of the stored leaves from `start` up to `end`."""
        tree = cls()
        tree.size = end - start
        while start < end:
            height = (end - start).bit_length() - 1
            start += 1 << height
            tree._peaks.append(subtree(start, height))
        return tree

    def append(self, data: bytes) -> list[bytes]:
        """Returns the hashes of the full subtrees that this leaf completes, lowest first."""
        completed = [leaf_hash(data)]
        while self.size >> (len(completed) - 1) & 1:
            completed.append(node_hash(self._peaks.pop(), completed[-1]))
        self._peaks.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        root = self._peaks[-1] if self._peaks else sha256().digest()
        for peak in reversed(self._peaks[:-1]):
            root = node_hash(peak, root)
        return root


def _forks(position: int, size: int) -> Iterator[tuple[range, range]]:
    """From the root to a leaf: at each fork, the half that holds the leaf, then the other."""
    held = range(size)
    while (width := held.stop - held.start) > 1:
        split = 1 << ((width - 1).bit_length() - 1)
        left, right = held[:split], held[split:]
        held, other = (left, right) if position in left else (right, left)
        yield held, other


def _inclusion_path(position: int, size: int) -> list[range]:
    return [other for _, other in _forks(position, size)][::-1]


def _consistency_path(old_size: int, size: int) -> list[range]:
    """The largest subtree that ends the old tree, then its siblings on the way to the root."""
    last, others = range(size), []
    for held, other in _forks(old_size - 1, size):
        if last.stop == old_size:
            break
        last = held
        others.append(other)
    return [last, *reversed(others)]


def _hashes(subtree: Subtree, spans: Sequence[range]) -> list[bytes]:
    return [CompactTree.of(subtree, span.start, span.stop).root() for span in spans]


def inclusion_proof(subtree: Subtree, position: int, size: int) -> list[bytes]:
    return _hashes(subtree, _inclusion_path(position, size))


def consistency_proof(subtree: Subtree, old_size: int, size: int) -> list[bytes]:
    path = _consistency_path(old_size, size)
    # A subtree that starts at 0 is the old tree itself, whose root the verifier has.
    return _hashes(subtree, path if path[0].start else path[1:])


def is_included(leaf: bytes, position: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """`leaf` is the leaf's hash."""
    if not 0 <= position < size:
        return False
    path = _inclusion_path(position, size)
    if len(path) != len(proof):
        return False
    node = leaf
    for span, other in zip(path, proof, strict=True):
        node = node_hash(other, node) if span.start < position else node_hash(node, other)
    return node == root


def is_consistent(
    old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]
) -> bool:
    """Whether the old tree's leaves are the first leaves of the new."""
    if not 0 < old_size <= size:
        return False
    path = _consistency_path(old_size, size)
    hashes = list(proof) if path[0].start else [old_root, *proof]
    if len(path) != len(hashes):
        return False
    old = new = hashes[0]
    for span, other in zip(path[1:], hashes[1:], strict=True):
        if span.start < old_size:
            old, new = node_hash(other, old), node_hash(other, new)
        else:
            new = node_hash(new, other)
    return (old, new) == (old_root, root)
