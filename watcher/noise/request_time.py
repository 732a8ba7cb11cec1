"""Knows the time of the request by its value: on both sides, it is the time of the capture."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from watcher.content.patterns import caseless
from watcher.noise.cldr import DAY, HOUR, MINUTE
from watcher.noise.dates import AT, DATE, SCHEDULED, TIME, Day, days_in, marked, same_day

REQUEST_TIME = "request-time"

Times = tuple[datetime, datetime]
"""Those of two captures."""

ZONES = [
    *(half * HOUR // 2 for half in range(-24, 29)),
    *(hours * HOUR + 45 * MINUTE for hours in (5, 8, 12, 13)),
]
"""The offsets from UTC that a site may have, in seconds."""

_AHEAD, _BEHIND = 2 * MINUTE, 10 * MINUTE
"""A server's clock may be off, and a cache keeps a page for a while."""
_CLOSE = 30
"""With no date beside it, a time must be this close, lest it be any time of day."""

_MOMENT = caseless(
    r"(?<![\d.])(?:(?P<epoch>[12]\d{9})(?:(?:\d{3}){1,3}|\.\d+)?"
    r"|(?P<compact>20\d\d[01]\d[0-3]\d)[T_-]?(?P<hms>[0-2]\d[0-5]\d[0-5]\d)(?:\.?\d{3})?)(?!\d)"
    rf"|(?:{DATE}(?:{AT}|:))?(?P<time>(?<=[{DATE[:-2]}]:)\d\d:\d\d:\d\d|{TIME})(?:{AT}{DATE})?"
)
_CLOCK = caseless(r"(\d\d?)[:.h時时](\d\d?)(?:[:分](\d\d?))?")
_HALF_DAY = caseless(r"[ap]\.?m|午|오[전후]")
_SCHEDULED = caseless(SCHEDULED)


class _Moment(NamedTuple):
    days: set[Day]
    """Empty if only a time is given."""
    seconds: list[int]
    """Since midnight. A 12-hour clock gives two."""
    step: int
    is_utc: bool = False

    @property
    def is_round(self) -> bool:
        """As the times that people set are."""
        return self.seconds[0] % (5 * MINUTE) == 0 or self.seconds[0] % HOUR == HOUR - 1


def shows_request_times(before: str, after: str, times: Times | None, label: str = "") -> bool:
    """Whether the texts differ only in times that are those of their own captures."""
    if times is None:
        return False
    (old_rest, olds), (new_rest, news) = _split(before), _split(after)
    if old_rest != new_rest:
        return False
    moved = [(old, new) for old, new in zip(olds, news, strict=True) if old[0] != new[0]]
    return bool(moved) and all(
        _follows(_read(*old), _read(*new), times, f"{label} {after}") for old, new in moved
    )


def without_times(text: str, gap: str) -> str:
    return gap.join(_split(text)[0])


def _split(text: str) -> tuple[list[str], list[tuple[str, re.Match[str]]]]:
    found = list(_MOMENT.finditer(marked(text)))
    edges = [0, *(edge for match in found for edge in match.span()), len(text)]
    rest = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return rest, [(text[match.start() : match.end()], match) for match in found]


def _read(written: str, match: re.Match[str]) -> _Moment | None:
    if match["epoch"]:
        days, seconds = divmod(int(match["epoch"]), DAY)
        day = date(1970, 1, 1) + timedelta(days)
        return _Moment({(day.year, day.month, day.day)}, [seconds], 1, is_utc=True)
    if ymd := match["compact"]:
        hour, minute, second = map(int, re.findall("..", match["hms"]))
        numbers = int(ymd[:4]), int(ymd[4:6]), int(ymd[6:])
        return _Moment({numbers}, [hour * HOUR + minute * MINUTE + second], 1)
    clock = _CLOCK.search(match["time"])
    if clock is None:
        return None
    seconds = int(clock[1]) * HOUR + int(clock[2]) * MINUTE + int(clock[3] or 0)
    halves = (0, DAY // 2) if _HALF_DAY.search(match["time"]) else (0,)
    step = 1 if clock[3] else MINUTE
    return _Moment(days_in(written), [(seconds + half) % DAY for half in halves], step)


def _follows(old: _Moment | None, new: _Moment | None, times: Times, context: str) -> bool:
    if old is None or new is None:
        return False
    # Runs are on the hour, and so are opening times.
    is_round = old.is_round and new.is_round
    if is_round and (not new.days or _SCHEDULED.search(context)):
        return False
    slack = _CLOSE if is_round or not new.days else None
    before, after = (set(_zones(*each, slack)) for each in zip((old, new), times, strict=True))
    if slack is None and times[1] - times[0] > timedelta(hours=3):  # Summer time may have begun.
        before |= {zone + shift for zone in before for shift in (-HOUR, HOUR)}
    return not before.isdisjoint(after)


def _zones(moment: _Moment, captured: datetime, slack: int | None) -> Iterator[int]:
    """Those in which the moment is the time of the capture."""
    ahead, behind = slack or _AHEAD, (slack or _BEHIND) + moment.step
    for zone in (0,) if moment.is_utc else ZONES:
        latest = captured.astimezone(UTC) + timedelta(seconds=zone + ahead)
        for seconds in moment.seconds:
            lag = (latest.hour * HOUR + latest.minute * MINUTE + latest.second - seconds) % DAY
            if lag <= ahead + behind:
                day = latest - timedelta(seconds=lag)
                if not moment.days or same_day(moment.days, {(day.year, day.month, day.day)}):
                    yield zone
