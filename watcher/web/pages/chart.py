"""The geometry of the activity chart."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from math import sqrt

DAYS = 30
_LEAST_SCALE = 6


@dataclass(frozen=True)
class Bar:
    day: str
    changes: int
    height: int
    """In hundredths of the chart's."""


def chart(activity: dict[date, int]) -> list[Bar]:
    """By square roots, so that one busy day does not flatten the others."""
    most = max(_LEAST_SCALE, *activity.values())
    return [
        Bar(f"{day.day} {day:%b}", count, round(6 + 94 * sqrt(count / most)))
        for day, count in activity.items()
    ]
