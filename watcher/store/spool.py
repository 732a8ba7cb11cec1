"""A dict and a list whose values are kept in a temporary file, for the pages of a large site.

Each look-up gives a new copy of the value. The file has no name, and goes with its owner.
"""

import os
import weakref
from array import array
from collections.abc import Iterator, MutableMapping, MutableSequence
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Generic, TypeVar

from msgspec import msgpack

from watcher.errors import WatcherError

BYTES_IN_MEMORY = 256_000
_SIZE_BYTES = 4

_K = TypeVar("_K")
_V = TypeVar("_V")


class _Spool(Generic[_V]):
    def __init__(self, kind: type[_V], folder: Path) -> None:
        self._decoder, self._folder = msgpack.Decoder(kind), folder
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY, dir=str(folder))  # noqa: SIM115
        self._failure: OSError | None = None
        weakref.finalize(self, _discard, self._file)

    def write(self, value: _V) -> int:
        """Returns the offset to read it from."""
        self._check()
        packed = msgpack.encode(value)
        try:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(len(packed).to_bytes(_SIZE_BYTES) + packed)
            self._file.flush()
        except OSError as error:
            self._failure = error
        self._check()
        return offset

    def read(self, offset: int) -> _V:
        self._check()
        self._file.seek(offset)
        size = int.from_bytes(self._file.read(_SIZE_BYTES))
        return self._decoder.decode(self._file.read(size))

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
        self._offsets[key] = self._spool.write(value)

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

    def insert(self, index: int, value: _V) -> None:
        self._offsets.insert(index, self._spool.write(value))

    def __len__(self) -> int:
        return len(self._offsets)
