"""How values are packed into columns."""

from __future__ import annotations

import sys
import threading

import msgspec

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CorruptError = zstd.ZstdError

_thread = threading.local()


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def compress(data: bytes) -> bytes:
    # Setting a compressor up costs as much as compressing a page.
    if not hasattr(_thread, "compressor"):
        _thread.compressor = zstd.ZstdCompressor()
    packed: bytes = _thread.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
    return packed


def decompress(data: bytes) -> bytes:
    return zstd.decompress(data)
