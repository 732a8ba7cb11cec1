"""Lengths of time and cron lines as people type them, and when a watch is next due."""

import math
import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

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
_NAMED = {
    "hourly": "1h",
    "daily": "1d",
    "weekly": "1w",
    "fortnightly": "2w",
    "monthly": "1mo",
    "quarterly": "3mo",
    "yearly": "1y",
    "annually": "1y",
}
_NO_SCHEDULE = ("off", "never", "none", "no schedule", "only when i ask")
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{1,9})?"
_PART = re.compile(rf"({_NUMBER})\s*({'|'.join(_UNIT_SECONDS)})(?![a-z])[\s,]*")
_CRON_LINE = re.compile(
    r"(?:(?:CRON_)?TZ=(?P<before>\S+) )?(?P<fields>[\d*][\d*,/-]* [\d*][\d*,/-]*(?: \S+){3})"
    r"(?: (?:(?:CRON_)?TZ=)?(?P<after>\S+))?",
    re.I,
)
_CRON_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_CRON_HELP = "give five fields and, if you like, a zone, as in '30 2 * * * Europe/Berlin'"


class UnclearUnitError(UsageError):
    """A length of time that could be meant in more than one way."""


def parse_duration(text: str) -> timedelta:
    """A number of seconds, or amounts with their units.

    >>> parse_duration("1h30m") == parse_duration("90 minutes") == parse_duration("5400")
    True
    """
    typed = " ".join(text.lower().split())
    typed = re.sub(r"^(?:every|each|once an?) (?=[a-z]{3})", "1 ", typed).removeprefix("every ")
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
    if " ".join(text.lower().split()) in _NO_SCHEDULE:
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


def typed_schedule(text: str, seconds_from: float = math.inf) -> str | None:
    """`checked_schedule` for what a person typed, where "24" is seldom meant as seconds.

    A bare number is refused, unless it is at least `seconds_from`.
    """
    number = text.strip().lower().removeprefix("every ").strip()
    if re.fullmatch(_NUMBER, number) and float(number) < seconds_from:
        raise UnclearUnitError(
            f"{text!r} has no unit; write one, as in {number} hours or {number} minutes."
        )
    return checked_schedule(text)


def next_due(schedule: str, last: datetime) -> datetime:
    """When a watch last run at `last` is due again, in real time even if the clocks change."""
    if is_cron(schedule):
        return next_cron(schedule, last)
    return (last.astimezone(UTC) + parse_duration(schedule)).astimezone(last.tzinfo)


def is_cron(schedule: str) -> bool:
    return "*" in schedule or "@" in schedule or _cron_line(schedule) is not None


def _cron_line(schedule: str) -> re.Match[str] | None:
    return _CRON_LINE.fullmatch(
        " ".join(_CRON_NICKNAMES.get(w.lower(), w) for w in schedule.split())
    )


def next_cron(schedule: str, after: datetime) -> datetime:
    """As in Debian's cron, a time that daylight saving skips or repeats comes once that day."""
    from cronsim import CronSim, CronSimError

    line = _cron_line(schedule)
    if line is None:
        raise UsageError(f"{schedule!r} is not a cron line; {_CRON_HELP}.")
    try:
        times = CronSim(line["fields"], after.astimezone(_zone(line["before"] or line["after"])))
        # In a repeated hour, a time that looks later may have passed already.
        return next(time for time in (each.astimezone(UTC) for each in times) if time > after)
    except (CronSimError, StopIteration, ValueError) as error:
        reason = str(error).lower() or "that day never comes"
        raise UsageError(f"{schedule!r} is not a cron line ({reason}); {_CRON_HELP}.") from None


def _zone(name: str | None) -> tzinfo:
    if name is None:
        return _MachineZone()
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, RecursionError, TypeError):
        for known in available_timezones():
            if known.lower() == name.lower():
                return ZoneInfo(known)
    raise UsageError(f"{name!r} is not a time zone; give one like Europe/Berlin or UTC.")


class _MachineZone(tzinfo):
    """Local time as the C library has it, and so as `date` and cron do, whatever TZ holds.

    A POSIX rule such as `CET-1CEST,M3.5.0,M10.5.0/3` has no name that zoneinfo could load.
    """

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        local = moment.replace(tzinfo=None)
        return moment.replace(tzinfo=UTC) - datetime.fromtimestamp(local.timestamp(), UTC)

    def fromutc(self, moment: datetime) -> datetime:
        seconds = moment.replace(tzinfo=UTC).timestamp()
        return datetime.fromtimestamp(seconds).replace(tzinfo=self)  # noqa: DTZ006

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None
