import json
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

import pytest

from watcher.provenance import merkle

VECTORS = Path(__file__).parents[3] / "shared/yardstick/public/merkle"
# The leaves that the Certificate Transparency vectors are made of.
REFERENCE_LEAVES = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657"]
REFERENCE_LEAVES.append("606162636465666768696a6b6c6d6e6f")


def stored(leaves):
    tree = merkle.CompactTree()
    completed = [tree.append(leaf) for leaf in leaves]
    return lambda end, height: completed[end - 1][height]


def plain_root(leaves):
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    split = max(2**n for n in range(10) if 2**n < len(leaves))
    return sha256(b"\1" + plain_root(leaves[:split]) + plain_root(leaves[split:])).digest()


def spoiled(proof):
    yield [*proof, bytes(32)]
    for index in range(len(proof)):
        yield [*proof[:index], *proof[index + 1 :]]
        yield [*proof[:index], bytes(32), *proof[index + 1 :]]


@pytest.mark.skipif(not VECTORS.is_dir(), reason="the RFC 6962 vectors are absent")
def test_the_published_vectors_are_made_and_accepted():
    subtree = stored(map(bytes.fromhex, REFERENCE_LEAVES))
    cases = [json.loads(file.read_text()) for file in VECTORS.glob("*.json")]
    assert cases
    for case in cases:
        proof = [b64decode(each) for each in case["proof"] or []]
        if "leafIdx" in case:
            place = case["leafIdx"], case["treeSize"]
            leaf, root = b64decode(case["leafHash"]), b64decode(case["root"])
            assert merkle.is_included(leaf, *place, proof, root)
            assert merkle.inclusion_proof(subtree, *place) == proof
        else:
            old, new = b64decode(case["root1"]), b64decode(case["root2"])
            assert merkle.is_consistent(case["size1"], old, case["size2"], new, proof)
            assert merkle.consistency_proof(subtree, case["size1"], case["size2"]) == proof


def test_every_proof_in_small_trees_holds_and_no_spoiled_one_does():
    leaves = [bytes([n]) for n in range(20)]
    subtree = stored(leaves)
    for size in range(1, 21):
        root = plain_root(leaves[:size])
        assert merkle.CompactTree.of(subtree, 0, size).root() == root
        for position in range(size):
            leaf = merkle.leaf_hash(leaves[position])
            proof = merkle.inclusion_proof(subtree, position, size)
            assert merkle.is_included(leaf, position, size, proof, root)
            assert not merkle.is_included(leaf, position + 1, size, proof, root)
            assert not any(
                merkle.is_included(leaf, position, size, p, root) for p in spoiled(proof)
            )
            old = position + 1, plain_root(leaves[: position + 1])
            proof = merkle.consistency_proof(subtree, old[0], size)
            assert merkle.is_consistent(*old, size, root, proof)
            assert not merkle.is_consistent(old[0], bytes(32), size, root, proof)
            assert not any(merkle.is_consistent(*old, size, root, p) for p in spoiled(proof))
