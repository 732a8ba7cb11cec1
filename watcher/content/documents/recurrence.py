"""An event's recurrence rule in words. Its occurrences may be endless, so they are not listed."""

from calendar import day_name, month_name
from datetime import date, datetime, timedelta
from typing import Any

from watcher.content.documents.entries import instant, written

NEVER = date(9999, 1, 1)

_UNITS = {
    "SECONDLY": ("second", 1),
    "MINUTELY": ("minute", 1),
    "HOURLY": ("hour", 1),
    "DAILY": ("day", 1),
    "WEEKLY": ("week", 7),
    "MONTHLY": ("month", 31),
    "YEARLY": ("year", 366),
}
_DAYS = dict(zip(("MO", "TU", "WE", "TH", "FR", "SA", "SU"), day_name, strict=True))
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last"}


def read_rule(rule: Any, start: date) -> tuple[str, date]:
    """The words, and a time by which the last occurrence has begun."""
    parts = {name: list(values) for name, values in rule.items() if name != "WKST"}
    unit, days = _UNITS[str(parts.pop("FREQ")[0]).upper()]
    interval = int(parts.pop("INTERVAL", [1])[0])
    words = f"every {unit}" if interval == 1 else f"every {interval} {unit}s"
    own_day = [list(_DAYS)[start.weekday()]] if unit == "week" else []
    if weekdays := [str(each).upper() for each in parts.pop("BYDAY", own_day)]:
        weekdays.sort(key=lambda each: (list(_DAYS).index(each[-2:]), each))
        words += f" on {', '.join(map(_weekday, weekdays))}"
    if numbers := parts.pop("BYMONTHDAY", None):
        words += f" on day {', '.join(map(str, sorted(numbers)))}"
    if months := parts.pop("BYMONTH", None):
        words += f" in {', '.join(month_name[month] for month in sorted(months))}"
    last = NEVER
    for count in parts.pop("COUNT", ()):
        words += f", {count} times"
        last = start + timedelta(min(days * interval * count, (NEVER.year - start.year) * 365))
    for last in parts.pop("UNTIL", ()):
        if isinstance(last, datetime) and last.tzinfo:
            last = last.astimezone(instant(start).tzinfo)
        words += f", until {written(instant(last).date())}"
    rest = (f", {name} {' '.join(map(str, values))}" for name, values in sorted(parts.items()))
    return words + "".join(rest), last


def _weekday(code: str) -> str:
    """
    >>> _weekday("-1FR")
    'the last Friday'
    """
    day, number = _DAYS[code[-2:]], int(code[:-2] or 0)
    return f"the {_ORDINALS.get(number, number)} {day}" if number else day
