"""A mapping whose values are kept in a temporary file, for work on every page of a large site."""

import os
import weakref
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

from msgspec import msgpack

from watcher.errors import WatcherError

BYTES_IN_MEMORY = 1_000_000
_SIZE_BYTES = 4

_K = TypeVar("_K")
_V = TypeVar("_V")


class Spool(MutableMapping[_K, _V]):
    """Each look-up gives a new copy of the value. The file has no name, and goes with the spool."""

    def __init__(self, kind: type[_V], folder: Path) -> None:
        self._decoder, self._folder = msgpack.Decoder(kind), folder
        self._open()

    def _open(self) -> None:
        self._offsets: dict[_K, int] = {}
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY, dir=str(self._folder))  # noqa: SIM115
        self._close = weakref.finalize(self, _discard, self._file)

    def clear(self) -> None:
        self._close()
        self._open()

    def __setitem__(self, key: _K, value: _V) -> None:
        packed = msgpack.encode(value)
        try:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(len(packed).to_bytes(_SIZE_BYTES) + packed)
            self._file.flush()
        except OSError as error:
            self.clear()  # The file may have lost earlier values too.
            raise WatcherError(
                f"A temporary file in {self._folder} could not be written ({error.strerror}); "
                "nothing was lost, so check the disk's room and try again."
            ) from error
        self._offsets[key] = offset

    def __getitem__(self, key: _K) -> _V:
        self._file.seek(self._offsets[key])
        size = int.from_bytes(self._file.read(_SIZE_BYTES))
        return self._decoder.decode(self._file.read(size))

    def __delitem__(self, key: _K) -> None:
        del self._offsets[key]

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[_K]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries once more to write what a full disk refused.
        file.close()
