"""Block headers from an Esplora API, checked as far as one header can be."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

from watcher.download import http
from watcher.errors import WatcherError
from watcher.utils import timestamp

# No block of Bitcoin's main chain may have been easier to mine than this.
EASIEST_TARGET = 0xFFFF << 208


class HeaderError(WatcherError):
    """No true header was had, which says nothing about the proof. The message is a clause."""


@dataclass(frozen=True)
class BlockHeader:
    merkle_root: bytes
    mined_at: str


def header_at(api: str, height: int, seconds: float) -> BlockHeader:
    deadline = monotonic() + seconds
    try:
        block_hash = _fetch(api, f"block-height/{height}", 32, deadline)
        raw = _fetch(api, f"block/{block_hash.hex()}/header", 80, deadline)
    except http.HttpError as error:
        raise _failure(api, f"{error} when asked for block {height}") from error
    digest = hashlib.sha256(hashlib.sha256(raw).digest()).digest()
    if digest[::-1] != block_hash:
        raise _failure(api, f"sent a header that does not have the hash of block {height}")
    if not int.from_bytes(digest, "little") <= _target(raw) <= EASIEST_TARGET:
        raise _failure(api, f"sent a header for block {height} that lacks its proof of work")
    mined = datetime.fromtimestamp(int.from_bytes(raw[68:72], "little"), UTC)
    return BlockHeader(raw[36:68], timestamp(mined))


def _target(header: bytes) -> int:
    mantissa, exponent = int.from_bytes(header[72:75], "little", signed=True), header[75]
    return mantissa << 8 * exponent >> 24


def _fetch(api: str, path: str, size: int, deadline: float) -> bytes:
    reply = http.request(f"{api.rstrip('/')}/{path}", seconds=deadline - monotonic())
    if reply.status != 200:
        raise http.HttpError(f"answered HTTP {reply.status}")
    try:
        data = bytes.fromhex(reply.body.decode("ascii"))
    except ValueError:
        data = b""
    if len(data) != size:
        raise http.HttpError("did not answer as Esplora does")
    return data


def _failure(api: str, what: str) -> HeaderError:
    return HeaderError(f"the Bitcoin API at {http.without_password(api)} {what}")
