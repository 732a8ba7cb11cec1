"""How records are packed into rows, and values into columns."""

import sys
import threading
from typing import Any, TypeVar

import msgspec

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CorruptError = zstd.ZstdError
decompress = zstd.decompress

_T = TypeVar("_T")
_thread = threading.local()


def to_row(record: object, **columns: Any) -> dict[str, Any]:
    """The record's fields and the given columns. Lists and dicts become JSON."""
    row = {**msgspec.to_builtins(record, builtin_types=[bytes]), **columns}
    # sqlite-utils would do this too, but writes NaN, which is not valid JSON.
    return {k: to_json(v) if isinstance(v, dict | list | tuple) else v for k, v in row.items()}


def from_row(kind: type[_T], row: dict[str, Any], *json_columns: str) -> _T:
    """Columns that are not fields of the record are ignored."""
    decoded = {name: msgspec.json.decode(row[name]) for name in json_columns if row[name]}
    return msgspec.convert(row | decoded, kind, strict=False)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def compress(data: bytes | bytearray) -> bytes:
    # Setting a compressor up costs as much as compressing a page.
    if not hasattr(_thread, "compressor"):
        _thread.compressor = zstd.ZstdCompressor(level=1)  # Nearly as small as 3, and quicker.
    packed: bytes = _thread.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
    return packed
