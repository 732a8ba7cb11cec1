"""Small pure helpers that any layer may use."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar
from uuid import NAMESPACE_URL, uuid5

import msgspec

_K = TypeVar("_K")
_V = TypeVar("_V")


def timestamp(moment: datetime) -> str:
    """The one form in which times are stored and shown; it sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def stable_id(*parts: object) -> str:
    """A UUID that depends on `parts` alone."""
    return str(uuid5(NAMESPACE_URL, f"watcher:{list(parts)!a}"))


class LazyMapping(Mapping[_K, _V]):
    """Holds no values: each look-up calls `value_of`."""

    def __init__(self, keys: Collection[_K], value_of: Callable[[_K], _V]) -> None:
        self._keys, self._value_of = keys, value_of

    def __getitem__(self, key: _K) -> _V:
        if key not in self._keys:
            raise KeyError(key)
        return self._value_of(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[_K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class LazySequence(Sequence[_V]):
    """Holds no values: each look-up calls `value_of` with the key in that place."""

    def __init__(self, keys: Sequence[_K], value_of: Callable[[_K], _V]) -> None:
        self._keys, self._value_of = keys, value_of

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return LazySequence(self._keys[index], self._value_of)
        return self._value_of(self._keys[index])

    def __iter__(self) -> Iterator[_V]:
        return map(self._value_of, self._keys)

    def __len__(self) -> int:
        return len(self._keys)
