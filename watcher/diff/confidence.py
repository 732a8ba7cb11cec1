"""How likely it is that a target's change is the news its watcher wants."""

from __future__ import annotations

from dataclasses import dataclass

from watcher.diff.values import ValueDiff

BASE = 0.99

_PLACES = 4
_DOUBT_OF_ONE_SIGHTING = 0.15
_SHORT, _LARGE = 200, 1000
_SLIGHT, _SWEEPING = 0.02, 0.8
_MOST_DOUBT_OF_SIZE = 0.3
_LOST, _EMPTIED, _APPEARED = 0.4, 0.5, 0.9


@dataclass(frozen=True)
class Confidence:
    base: float
    stability: float
    magnitude: float
    integrity: float

    @property
    def score(self) -> float:
        return round(self.base * self.stability * self.magnitude * self.integrity, _PLACES)


def confidence(old: str | None, new: str | None, diff: ValueDiff, confirmations: int) -> Confidence:
    stability = 1 - _DOUBT_OF_ONE_SIGHTING / max(confirmations, 1)
    magnitude = _magnitude(max(len(old), len(new)), diff.changed_characters) if old and new else 1.0
    return Confidence(
        BASE, round(stability, _PLACES), round(magnitude, _PLACES), _integrity(old, new)
    )


def _magnitude(length: int, changed: int) -> float:
    """In a large block, a few characters may be noise, and nearly all may be another page."""
    largeness = min(max((length - _SHORT) / (_LARGE - _SHORT), 0), 1)
    share = changed / length
    oddness = max(1 - share / _SLIGHT, (share - _SWEEPING) / (1 - _SWEEPING), 0.0)
    return 1 - _MOST_DOUBT_OF_SIZE * largeness * oddness


def _integrity(old: str | None, new: str | None) -> float:
    if new is None:
        return _LOST
    if old is None:
        return _APPEARED
    return _EMPTIED if old.strip() and not new.strip() else 1.0
