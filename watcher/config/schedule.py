"""Lengths of time as people type them, and when a watch is next due."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from watcher.config.cron import is_cron, next_cron
from watcher.errors import UsageError

LONGEST = timedelta(days=36_500)

_UNIT_SECONDS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86_400),
        ("w wk wks week weeks", 604_800),
        ("mo mos month months", 30 * 86_400),
        ("y yr yrs year years", 365 * 86_400),
    )
    for name in names.split()
}
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "1w"}
_NO_SCHEDULE = ("off", "never", "none")
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{1,9})?"
_PART = re.compile(rf"({_NUMBER})\s*({'|'.join(_UNIT_SECONDS)})(?![a-z])[\s,]*")


class UnclearUnitError(UsageError):
    """A length of time that could be meant in more than one way."""


def parse_duration(text: str) -> timedelta:
    """A number of seconds, or amounts with their units.

    >>> parse_duration("1h30m") == parse_duration("90 minutes") == parse_duration("5400")
    True
    """
    typed = text.strip().lower().removeprefix("every ").strip()
    typed = f"{typed}s" if re.fullmatch(_NUMBER, typed) else _NAMED.get(typed, typed)
    if not re.fullmatch(f"(?:{_PART.pattern})+", typed):
        raise UsageError(f"{text!r} is not a length of time; give one like 90s, 30m, 2h or 7d.")
    _refuse_unit("M", text)
    seconds = sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in _PART.findall(typed))
    if seconds > LONGEST.total_seconds():
        raise UsageError(f"{text!r} is over a hundred years; give a shorter time.")
    return timedelta(seconds=seconds)


def _refuse_unit(letter: str, text: str) -> None:
    if found := re.search(rf"({_NUMBER})\s*{letter}(?![A-Za-z])", text):
        raise UnclearUnitError(
            f"{text!r} could be minutes or months; write {found[1]}min or {found[1]}mo."
        )


def parse_age(text: str, *, deletes: bool = False) -> timedelta:
    """How long ago. It needs a unit, and one that cannot be mistaken if it `deletes`."""
    if re.fullmatch(_NUMBER, number := text.strip()):
        raise UnclearUnitError(f"{text!r} has no unit; write one, as in {number}d or {number}h.")
    if deletes:
        _refuse_unit("m", text)
    return parse_duration(text)


def checked_schedule(text: str) -> str | None:
    """The schedule as it is stored: as typed, but a bare number of seconds gets units."""
    if text.strip().lower() in _NO_SCHEDULE:
        return None
    if is_cron(text):
        next_cron(text, datetime(2000, 1, 1, tzinfo=UTC))
        return " ".join(text.split())
    interval = parse_duration(text)
    if interval < timedelta(seconds=1):
        raise UsageError(f"A schedule of {text!r} is too short; give one second or more.")
    if not re.fullmatch(_NUMBER, text):
        return " ".join(text.lower().split())
    rest, parts = round(interval.total_seconds()), []
    for unit in "dhms":
        amount, rest = divmod(rest, _UNIT_SECONDS[unit])
        if amount:
            parts.append(f"{amount}{unit}")
    return "".join(parts)


def next_due(schedule: str, last: datetime) -> datetime:
    """When a watch last run at `last` is due again, in real time even if the clocks change."""
    if is_cron(schedule):
        return next_cron(schedule, last)
    interval = parse_duration(schedule)
    if last.tzinfo is None:
        return last + interval
    return (last.astimezone(UTC) + interval).astimezone(last.tzinfo)
