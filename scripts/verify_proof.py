"""Checks a proof bundle as docs/proof-format.md describes, without watcher.

Usage: python scripts/verify_proof.py BUNDLE

The timestamp is left to the `ots` client.
"""

import hashlib
import json
import re
import sys
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CAUTION = "No hash binds this object, nor any size or position."
FACTS = ("url", "captured_at", "content_type", "body_hash")
PART_FACTS = ("role", "url", "final_url", "content_type")


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def require_keys(fields: dict[str, Any], *keys: str) -> None:
    require(set(fields) == set(keys), f"an object does not have just the keys {', '.join(keys)}")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(len(dict(pairs)) == len(pairs), "a key is repeated")
    return dict(pairs)


def sha256(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def hashes_of(texts: list[str]) -> bytes:
    return b"".join(sha256(text.encode()) for text in texts)


def body_hash(fields: dict[str, Any]) -> str:
    return sha256(b64decode(fields["body"], validate=True)).hex()


def from_the_top(proof: list[str]) -> Iterator[bytes]:
    require(all(re.fullmatch("[0-9a-f]{64}", each) for each in proof), "a hash is malformed")
    return map(bytes.fromhex, reversed(proof))


def left_size(size: int) -> int:
    """The largest power of two below `size`."""
    return 1 << ((size - 1).bit_length() - 1)


def root_from(leaf: bytes, position: int, size: int, proof: Iterator[bytes]) -> bytes:
    if size == 1:
        return leaf
    left, other = left_size(size), next(proof)
    if position < left:
        return sha256(b"\1", root_from(leaf, position, left, proof), other)
    return sha256(b"\1", other, root_from(leaf, position - left, size - left, proof))


def roots_from(
    old_size: int, size: int, proof: Iterator[bytes], old_root: bytes | None
) -> tuple[bytes, bytes]:
    """The old root and the new one that a consistency proof leads to."""
    if old_size == size:
        node = old_root or next(proof)
        return node, node
    left, other = left_size(size), next(proof)
    if old_size <= left:
        old, new = roots_from(old_size, left, proof, old_root)
        return old, sha256(b"\1", new, other)
    old, new = roots_from(old_size - left, size - left, proof, None)
    return sha256(b"\1", other, old), sha256(b"\1", other, new)


def check_versions(bundle: dict[str, Any]) -> bytes:
    """Checks 1 to 4. Returns the version's chain hash."""
    require(body_hash(bundle) == bundle["version"]["body_hash"], "the body was altered")

    chain, parts, has_parts = bytes(32), b"", False
    for version in [*bundle["earlier_versions"], bundle["version"]]:
        require_keys(version, *FACTS, "record", "chain_hash")
        parts = bytes.fromhex(version["record"])[160:]
        record = hashes_of([version[key] for key in FACTS]) + chain + parts
        chain = sha256(b"\2", record)
        require(len(parts) in (0, 32) and record.hex() == version["record"], "a record is wrong")
        require(chain.hex() == version["chain_hash"], "a chain hash is wrong")
        has_parts = has_parts or bool(parts)

    embedded = b""
    for part in bundle.get("embedded", []):
        require_keys(part, *PART_FACTS, "body")
        embedded += hashes_of([*(part[key] for key in PART_FACTS), body_hash(part)])
    require(parts == (sha256(embedded) if embedded else b""), "a frame or picture was altered")

    require(bundle["format"] == f"watcher-proof-{2 if has_parts else 1}", "the format is wrong")
    return chain


def check_tree(chain: bytes, seal: dict[str, Any], newest: dict[str, Any] | None) -> None:
    """Checks 5 and 6."""
    require_keys(seal, "root", "size", "position", "inclusion")
    require(0 <= seal["position"] < seal["size"], "the position is outside the tree")
    proof = from_the_top(seal["inclusion"])
    root = root_from(sha256(b"\0", chain), seal["position"], seal["size"], proof)
    require(root.hex() == seal["root"] and not list(proof), "the version is not under the root")
    if newest is not None:
        require_keys(newest, "root", "size", "consistency")
        require(seal["size"] <= newest["size"], "the newest tree is the smaller one")
        proof = from_the_top(newest["consistency"])
        old, new = roots_from(seal["size"], newest["size"], proof, root)
        fits = (old, new.hex()) == (root, newest["root"]) and not list(proof)
        require(fits, "the newest root does not extend the sealed one")


def problem_in(data: str | bytes) -> str | None:
    """None if the bundle is intact."""
    try:
        bundle = json.loads(data, object_pairs_hook=without_repeats)
        require_keys(
            {"embedded": [], **bundle},
            *("format", "version", "earlier_versions", "seal", "newest_seal"),
            *("not_proved", "ots", "body", "embedded"),
        )
        require_keys(bundle["not_proved"], "caution", "watch", "sealed_at")
        require(bundle["not_proved"]["caution"] == CAUTION, "the caution was altered")
        check_tree(check_versions(bundle), bundle["seal"], bundle["newest_seal"])
    except StopIteration:
        return "a proof is too short"
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        return str(error)
    return None


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if problem := problem_in(Path(sys.argv[1]).read_bytes()):
        sys.exit(f"Not intact: {problem}.")
    print("Intact. The timestamp was not checked.")
