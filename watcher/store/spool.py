"""A dict and a list whose values are kept in a temporary file, for the pages of a large site.

Each look-up gives a new copy of the value. The file has no name, and goes with its owner.
"""

import weakref
from array import array
from collections.abc import Iterator, MutableMapping, MutableSequence
from contextlib import suppress
from pathlib import Path
from sys import intern
from tempfile import TemporaryFile
from typing import IO, Any, Generic, TypeVar

from msgspec import msgpack

from watcher.errors import WatcherError

BYTES_IN_MEMORY = 128_000
_BYTES_READ_AHEAD = 16_000
_SIZE_BYTES = 4

_K = TypeVar("_K")
_V = TypeVar("_V")


class _Spool(Generic[_V]):
    """Values are mostly read in the order of writing, so both go a buffer at a time."""

    def __init__(self, kind: type[_V], folder: Path) -> None:
        self._decode, self._folder = msgpack.Decoder(kind).decode, folder
        self._file: IO[bytes] | None = None
        self._file_size = 0
        self._unwritten = bytearray()
        self._read_ahead, self._read_from = b"", 0
        self._failure: OSError | None = None

    def write(self, value: _V) -> int:
        """Returns the offset to read it from."""
        packed, offset = msgpack.encode(value), self._file_size + len(self._unwritten)
        self._unwritten += len(packed).to_bytes(_SIZE_BYTES)
        self._unwritten += packed
        if len(self._unwritten) > BYTES_IN_MEMORY:
            self._flush()
        return offset

    def read(self, offset: int) -> _V:
        if self._failure:
            self._check()
        buffer: bytes | bytearray
        if offset >= self._file_size:
            buffer, start = self._unwritten, offset - self._file_size + _SIZE_BYTES
        else:
            buffer, start = self._read_ahead, offset - self._read_from + _SIZE_BYTES
        end = start + int.from_bytes(buffer[start - _SIZE_BYTES : start])
        if start >= _SIZE_BYTES and end <= len(buffer):
            return self._decode(buffer[start:end])
        return self._decode(self._from_file(offset))

    def _from_file(self, offset: int) -> bytes:
        assert self._file
        self._file.seek(offset)
        self._read_ahead, self._read_from = self._file.read(_BYTES_READ_AHEAD), offset
        end = _SIZE_BYTES + int.from_bytes(self._read_ahead[:_SIZE_BYTES])
        rest = self._file.read(max(0, end - len(self._read_ahead)))
        return self._read_ahead[_SIZE_BYTES:end] + rest

    def _flush(self) -> None:
        self._check()
        try:
            if self._file is None:
                self._file = TemporaryFile(dir=self._folder)  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            self._file.seek(self._file_size)
            self._file_size += self._file.write(self._unwritten)
            self._file.flush()
        except OSError as error:
            self._failure = error
        self._check()
        self._unwritten.clear()

    def _check(self) -> None:
        """After a write has failed, earlier values may be lost too."""
        if self._failure:
            raise WatcherError(
                f"A temporary file in {self._folder} could not be written "
                f"({self._failure.strerror}); nothing was lost, so check the disk's room and "
                "try again."
            )


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries once more to write what a full disk refused.
        file.close()


class SpooledDict(MutableMapping[_K, _V]):
    def __init__(self, kind: type[_V], folder: Path) -> None:
        self._spool = _Spool(kind, folder)
        self._offsets: dict[_K, int] = {}

    def __getitem__(self, key: _K) -> _V:
        return self._spool.read(self._offsets[key])

    def __setitem__(self, key: _K, value: _V) -> None:
        # A key that was read from another spool is a copy, and one is enough for each page.
        shared: Any = intern(key) if isinstance(key, str) else key
        self._offsets[shared] = self._spool.write(value)

    def __delitem__(self, key: _K) -> None:
        del self._offsets[key]

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[_K]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)


class SpooledList(MutableSequence[_V]):
    """It takes no slices."""

    def __init__(self, kind: type[_V], folder: Path) -> None:
        self._spool = _Spool(kind, folder)
        self._offsets = array("q")

    def __getitem__(self, index: Any) -> Any:
        return self._spool.read(self._offsets[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._offsets[index] = self._spool.write(value)

    def __delitem__(self, index: int | slice) -> None:
        del self._offsets[index]

    def __iter__(self) -> Iterator[_V]:
        return map(self._spool.read, self._offsets)

    def insert(self, index: int, value: _V) -> None:
        self._offsets.insert(index, self._spool.write(value))

    def __len__(self) -> int:
        return len(self._offsets)
