"""Cron lines, with their time zone."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from watcher.errors import UsageError

_LINE = re.compile(
    r"(?:(?:CRON_)?TZ=(?P<before>\S+) )?(?P<fields>[\d*][\d*,/-]* [\d*][\d*,/-]*(?: \S+){3})"
    r"(?: (?:(?:CRON_)?TZ=)?(?P<after>\S+))?",
    re.I,
)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_HOW = "give five fields and, if you like, a zone, as in '30 2 * * * Europe/Berlin'"


def is_cron(schedule: str) -> bool:
    return "*" in schedule or "@" in schedule or _line(schedule) is not None


def _line(schedule: str) -> re.Match[str] | None:
    return _LINE.fullmatch(" ".join(_NICKNAMES.get(w.lower(), w) for w in schedule.split()))


def next_cron(schedule: str, after: datetime) -> datetime:
    """As Debian's cron has it: a time that the clocks skip or repeat comes once that day."""
    from cronsim import CronSim, CronSimError

    line = _line(schedule)
    if line is None:
        raise UsageError(f"{schedule!r} is not a cron line; {_HOW}.")
    try:
        times = CronSim(line["fields"], after.astimezone(_zone(line["before"] or line["after"])))
        # In a repeated hour, a time that looks later may have passed already.
        return next(time for time in (each.astimezone(UTC) for each in times) if time > after)
    except (CronSimError, StopIteration, ValueError) as error:
        reason = str(error).lower() or "that day never comes"
        raise UsageError(f"{schedule!r} is not a cron line ({reason}); {_HOW}.") from None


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
