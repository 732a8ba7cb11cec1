"""What the templates need to show times, addresses, text and the activity chart."""

from datetime import date, datetime
from itertools import groupby
from math import sqrt
from typing import Any
from urllib.parse import urlencode

from flask import Flask, request

from watcher import clock
from watcher.api.changes import count_entries
from watcher.records import Summary, Watch
from watcher.report import safety, wording
from watcher.report.entries import is_unread, newest_first, parts_of
from watcher.report.excerpts import change_excerpts
from watcher.report.headlines import headline
from watcher.report.html import visible_links
from watcher.report.lines import Line
from watcher.report.safety import link_target, one_line, printable
from watcher.utils import count
from watcher.web.context import server

DAYS = 30
_LEAST_SCALE = 6
SCHEDULES = {
    "15m": "Every 15 minutes",
    "1h": "Every hour",
    "2h": "Every 2 hours",
    "6h": "Every 6 hours",
    "1d": "Every day",
    "1w": "Every week",
    "": "Only when I ask",
}


def install(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        server=server,
        wording=wording,
        headline=headline,
        schedules=SCHEDULES,
        here=here,
        chart=chart,
        change_excerpts=change_excerpts,
        parts_of=parts_of,
        is_unread=is_unread,
        newest_first=newest_first,
    )
    for each in (
        *(relative_time, date_and_time, month_name, short_url, site_address, duration, tally),
        *(visible_links, grouped_lines, link_target, one_line, printable, count),
    ):
        app.add_template_filter(each)


def here(**edits: Any) -> str:
    """The current query string with some values replaced, and without its page number."""
    values = {**request.args.to_dict(), "page": None, "before": None, "done": None, **edits}
    return "?" + urlencode({name: value for name, value in values.items() if value})


def relative_time(stamp: str) -> str:
    moment = datetime.fromisoformat(stamp)
    seconds = (clock.now() - moment).total_seconds()
    if abs(seconds) >= 14 * 86_400:
        return f"{moment.day} {moment:%b %Y}"
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if abs(seconds) >= size * 0.99:
            amount = count(round(abs(seconds) / size), unit)
            return f"{amount} ago" if seconds > 0 else f"in {amount}"
    return "just now" if seconds >= 0 else "in under a minute"


def date_and_time(stamp: str) -> str:
    moment = datetime.fromisoformat(stamp)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


def month_name(month: str) -> str:
    return f"{datetime.fromisoformat(f'{month}-01'):%b %Y}"


def duration(start: str, end: str) -> str:
    seconds = round((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds())
    return f"{max(seconds, 1)} s" if seconds < 120 else f"{round(seconds / 60):,} min"


def short_url(url: str) -> str:
    return one_line(safety.short_url(url), 200)


def site_address(watch: Watch) -> str:
    return watch.url or str(watch.settings["targets"][0]["url"])


def tally(summary: Summary) -> str:
    """A run's entries, as in "2 changed, 1 added"."""
    counts = count_entries(summary, db=server().db)
    return ", ".join(f"{n:,} {kind.replace('sitewide', 'site-wide')}" for kind, n in counts.items())


def grouped_lines(lines: list[Line]) -> list[tuple[bool, list[Line]]]:
    """Groups of consecutive lines, each with whether it is a table."""
    runs = groupby(lines, lambda line: line.kind in ("header", "row"))
    return [(is_table, list(run)) for is_table, run in runs]


def chart(activity: dict[date, int]) -> list[tuple[str, int, int]]:
    """Each bar's day, number of changes, and height in percent."""
    most = max(_LEAST_SCALE, *activity.values())
    # Square roots, so that one busy day does not flatten the others.
    return [
        (f"{day.day} {day:%b}", count, round(6 + 94 * sqrt(count / most)))
        for day, count in activity.items()
    ]
