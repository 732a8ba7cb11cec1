"""Dates with no label, which are noise when they follow the calendar or the page's stamp."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from watcher.noise.dates import DATES, TIME, Day, has_date, readings, same_day
from watcher.noise.masks import Masked, squeezed
from watcher.noise.patterns import Lazy
from watcher.noise.spans import SCHEDULED

Step = tuple[set[Day], set[Day]]
"""A date before, and after."""

_SCHEDULED = Lazy(SCHEDULED)
_TIME = Lazy(TIME)
_ZONES = [timedelta(hours=hours) for hours in range(-12, 15)]


def capture_steps(times: tuple[datetime, datetime]) -> list[Step]:
    """The two captures' days, in each time zone that the site could be in."""
    before, after = (moment.astimezone(UTC) for moment in times)
    days = {((before + zone).date(), (after + zone).date()) for zone in _ZONES}
    return [({(a.year, a.month, a.day)}, {(b.year, b.month, b.day)}) for a, b in days]


def stamp_days(blocks: Iterable[Masked]) -> set[Day]:
    stamps = (text for block in blocks for rule, text in block.taken if rule == "update-stamp")
    return {day for text in stamps for date in _dates(text) for day in readings(date)}


def follows(was: Masked, now: Masked, steps: list[Step], context: str) -> bool:
    """Whether the blocks differ only in dates, each of which takes one of the steps."""
    if was.addresses != now.addresses or not has_date(now.text):
        return False
    if _undated(was.text) != _undated(now.text) or _SCHEDULED.search(f"{context} {now.text}"):
        return False
    moved = [(a, b) for a, b in zip(_dates(was.text), _dates(now.text), strict=False) if a != b]
    return bool(moved) and all(
        any(same_day(readings(a), start) and same_day(readings(b), end) for start, end in steps)
        for a, b in moved
    )


def _dates(text: str) -> list[str]:
    return [match[0] for match in DATES.compiled.finditer(text)]


def _undated(text: str) -> str:
    """A line that holds nothing but a date and a time loses both; opening hours stay."""
    rest = DATES.compiled.sub("\0", text)
    timeless = _TIME.compiled.sub("", rest, count=1)
    return squeezed(rest if any(character.isalnum() for character in timeless) else timeless)
