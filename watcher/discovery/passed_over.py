"""Remembers the addresses of huge sitemaps by their digests, so that a new one still stands out."""

import struct
from array import array
from bisect import bisect_left
from hashlib import blake2b
from itertools import chain

MAX_PASSED_OVER = 5_000_000

_DIGEST = struct.Struct("<Q")


class PassedOver:
    """The keys that runs had no room for. Only those of earlier runs count as in it."""

    def __init__(self, packed: bytes = b"") -> None:
        self._earlier = array("Q", chain.from_iterable(_DIGEST.iter_unpack(packed)))
        self._added = array("Q")

    @property
    def is_complete(self) -> bool:
        """Whether an address that is not in it was never passed over."""
        return len(self._earlier) < MAX_PASSED_OVER

    def __contains__(self, key: str) -> bool:
        if not self._earlier:
            return False
        at = bisect_left(self._earlier, digest := _digest(key))
        return at < len(self._earlier) and self._earlier[at] == digest

    def add(self, key: str) -> None:
        if len(self._earlier) + len(self._added) < MAX_PASSED_OVER:
            self._added.append(_digest(key))

    def packed(self) -> bytes | None:
        """None if nothing was added."""
        if not self._added:
            return None
        digests = sorted(self._earlier + self._added)
        return struct.pack(f"<{len(digests)}Q", *digests)


def _digest(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(), digest_size=_DIGEST.size).digest())
