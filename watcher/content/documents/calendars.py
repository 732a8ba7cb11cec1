"""Reads iCalendar as events, in the order of their starts."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from icalendar import Component, vBroken, vUnknown
from icalendar.parser import unescape_backslash
from icalendar.timezone import tzp

from watcher.content.documents.data import check_size
from watcher.content.documents.entries import (
    WHEN,
    Entry,
    attachments,
    document_of,
    field,
    instant,
    paragraphs,
    timed_field,
    written,
)
from watcher.content.documents.recurrence import NEVER, read_rule
from watcher.content.html.inline import Addresses
from watcher.content.html.selecting import Selectors
from watcher.errors import TruncatedError
from watcher.records import Block, Document, Format
from watcher.text import one_line

_EDGE = re.compile(r"^(BEGIN|END):([\w-]+)[ \t]*$", re.I | re.M)
_EVENTS = ("VEVENT", "VTODO", "VJOURNAL")
# Some generators forget to escape the line breaks in a description.
_STRAY_BREAK = re.compile(r"\n(?![\w-]+[:;]|\n|\Z)")
_HTML = re.compile(r"</(?:p|a|b|i|u|div|span|li|strong|em)>|<br\s*/?>", re.I)
# The library takes some values that name no time, and looks a zone up as a file of tzdata.
_BAD_VALUE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, OSError)

_NAMES = {"LOCATION": "Where", "GEO": "Position"}
_READ_APART = (
    "SUMMARY DESCRIPTION URL ATTACH STATUS DTSTART DTEND DUE DURATION RRULE RDATE EXDATE"
    " RECURRENCE-ID"
)
_BOOKKEEPING = "UID DTSTAMP CREATED LAST-MODIFIED SEQUENCE CLASS TRANSP PRIORITY RELATED-TO COLOR"
_NOT_FIELDS = frozenset(f"{_READ_APART} {_BOOKKEEPING}".split())


class _Period(NamedTuple):
    start: date
    end: date
    """For whole days, the day after the last."""
    zone: str

    def words(self) -> str:
        start, end = self.start, self.end
        if not isinstance(start, datetime):
            last = end - timedelta(1) if instant(end) > instant(start) else start
            return " – ".join(dict.fromkeys(map(written, (start, last))))
        end = instant(end)
        until = f"–{end:%H:%M}" if end.date() == start.date() else f" – {written(end)}"
        until *= end != instant(start)
        return f"{written(start)}{until}{f' ({self.zone})' * bool(self.zone)}"

    def field(self, name: str, words: str = "") -> list[Block]:
        return timed_field(name, words or self.words(), self.start, self.end)


def read_calendar(text: str, url: str, selectors: Selectors) -> Document | None:
    """`text` is unfolded. None if the file must be read in another way."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_size(characters=len(text), blocks=text.count("\n"))
    if "END:VCALENDAR" not in text.upper():
        raise TruncatedError("the calendar is cut off before its end")
    found = _components(text)
    if found.keys() & {"VFREEBUSY", "VAVAILABILITY"}:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns when it guesses a time zone.
            head = _parse("".join(found["VCALENDAR"]))
            events = [_parse(lines) for name in _EVENTS for lines in found[name]]
            entries = _Reader(head, url, selectors).entries(events)
    except _BAD_VALUE:
        return None
    title = one_line(_text(head, "X-WR-CALNAME") or _text(head, "NAME"))
    about = paragraphs(_text(head, "X-WR-CALDESC"), url, selectors, is_html=False)
    return document_of(Format.CALENDAR, title, about, entries)


def _components(text: str) -> dict[str, list[str]]:
    """The lines of each component, without those of the components inside it."""
    found: dict[str, list[list[str]]] = defaultdict(list)
    stack: list[list[str]] = []
    _, *parts = _EDGE.split(text)
    for edge, name, lines in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if edge.upper() == "BEGIN":
            stack.append([])
            found[name.upper()].append(stack[-1])
        else:
            del stack[-1:]
        for innermost in stack[-1:]:
            innermost.append(lines)
    return defaultdict(list, {name: list(map("".join, each)) for name, each in found.items()})


def _parse(lines: str) -> Any:
    """Any component is parsed as an event, since only there does the library bear a bad line.

    It never sees a VTIMEZONE: it would keep one file's definition of a zone for all later files.
    """
    lines = _STRAY_BREAK.sub(r"\\n", re.sub(r"\n\n+", "\n", lines).strip())
    return Component.from_ical(f"BEGIN:VEVENT\n{lines}\nEND:VEVENT\n".encode(errors="replace"))


def _every(event: Any, name: str) -> list[Any]:
    value = event.get(name, [])
    return value if isinstance(value, list) else [value]


def _words(value: Any) -> str:
    if isinstance(value, vBroken):
        return str(value)
    if hasattr(value, "cats"):
        return ", ".join(sorted(map(str, value.cats)))
    text = value if isinstance(value, str) else value.to_ical()
    text = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
    if isinstance(value, vUnknown):  # such as X-WR-CALNAME, which the library leaves escaped
        return str(unescape_backslash(text))
    return str(value.params.get("CN") or text.removeprefix("mailto:"))


def _text(event: Any, name: str) -> str:
    return "\n".join(map(_words, _every(event, name)))


class _Reader:
    def __init__(self, head: Any, url: str, selectors: Selectors) -> None:
        self._url, self._selectors = url, selectors
        self._status = "cancelled" if _text(head, "METHOD").upper() == "CANCEL" else ""
        self._zone: tzinfo | None = None
        with suppress(*_BAD_VALUE):
            self._zone = tzp.timezone(_text(head, "X-WR-TIMEZONE"))

    def entries(self, events: list[Any]) -> list[Entry]:
        """An occurrence that differs from its series is a part of the series' entry."""
        series = {_text(e, "UID") for e in events if "RRULE" in e or "RDATE" in e} - {""}
        occurrences, others = defaultdict(list), []
        for event in events:
            if "RECURRENCE-ID" in event and "RRULE" not in event and _text(event, "UID") in series:
                occurrences[_text(event, "UID")].append(event)
            else:
                others.append(event)
        found = {}
        for event in sorted(others, key=lambda event: "RRULE" not in event):
            period = self._period(event)
            entry = self._entry(event, period, occurrences.pop(_text(event, "UID"), []))
            texts = tuple(block.text for block in entry.blocks)
            start = instant(period.start if period else NEVER)
            found[start, entry.title, texts, entry.link or ""] = entry
        return [found[key] for key in sorted(found)]

    def _entry(self, event: Any, period: _Period | None, occurrences: list[Any]) -> Entry:
        title, address = one_line(_text(event, "SUMMARY")), _text(event, "URL")
        identity = f"{_text(event, 'UID') or title} {_text(event, 'RECURRENCE-ID')}"
        blocks = self._schedule(event, period) + self._details(event)
        link = Addresses(self._url).link(address) if address else None
        entry = Entry(identity, title, link, blocks)
        exceptions = dict.fromkeys(self._exceptions(event, entry, period, occurrences))
        blocks += sorted(exceptions, key=lambda block: block.markup or block.text)
        return entry

    def _local(self, moment: date, value: Any, series: _Period | None) -> tuple[date, str]:
        """With its zone's name. The zone is its series', its own or the calendar's."""
        name = str(value.params.get("TZID", ""))
        if not isinstance(moment, datetime):
            return moment, ""
        if series and not isinstance(series.start, datetime) and moment.time() == time():
            return moment.date(), ""  # Outlook names a day of a series by its midnight.
        own = getattr(series and series.start, "tzinfo", None)
        if moment.tzinfo is None:
            return (moment.replace(tzinfo=own), series.zone) if series and own else (moment, name)
        moment = moment.astimezone(own or (moment.tzinfo if name else self._zone or UTC))
        return moment, str(moment.tzinfo)

    def _period(self, event: Any, series: _Period | None = None) -> _Period | None:
        """None if it has no time, or one that cannot be read."""
        with suppress(*_BAD_VALUE):
            first = event.get("DTSTART") or event["DUE"]
            start, zone = self._local(first.dt, first, series)
            end = start + (event["DURATION"].dt if "DURATION" in event else timedelta())
            if last := event.get("DTEND") or event.get("DUE"):
                end, _ = self._local(last.dt, last, _Period(start, start, zone))
            if not isinstance(start, datetime) and end == start:
                end += timedelta(1)
            return _Period(start, end, zone)
        return None

    def _dates(self, event: Any, name: str, series: _Period | None) -> Iterator[_Period]:
        for value in _every(event, name):
            with suppress(*_BAD_VALUE):
                for each in getattr(value, "dts", [value]):
                    moment = each.dt[0] if isinstance(each.dt, tuple) else each.dt
                    start, zone = self._local(moment, value, series)
                    yield _Period(start, start + timedelta(not isinstance(start, datetime)), zone)

    def _schedule(self, event: Any, period: _Period | None) -> list[Block]:
        if period is None:
            names = ("DTSTART", "DTEND", "DUE", "DURATION", "RRULE")
            return field(WHEN, " ".join(_text(event, name) for name in names))
        blocks = period.field(WHEN)
        for rule in _every(event, "RRULE"):
            words, last = _words(rule), NEVER
            with suppress(*_BAD_VALUE):
                words, last = read_rule(rule, period.start)
            blocks += timed_field("Repeats", words, period.start, last)
        return list(dict.fromkeys(blocks))

    def _details(self, event: Any) -> list[Block]:
        status = self._status or _text(event, "STATUS").strip().lower()
        blocks = field("Status", "" if status == "confirmed" else status)
        for name in sorted(event, key=lambda name: (name != "LOCATION", name)):
            if name not in _NOT_FIELDS and not name.startswith("X-"):
                words = ", ".join(sorted(map(_words, _every(event, name))))
                blocks += field(_NAMES.get(name, name.capitalize()), words)
        text = _text(event, "DESCRIPTION") or _text(event, "X-ALT-DESC")
        is_html = _HTML.search(text) is not None
        text = text.replace("\n", "<br>") if is_html else text
        blocks += paragraphs(text, self._url, self._selectors, is_html=is_html)
        files = (str(each) for each in _every(event, "ATTACH") if "ENCODING" not in each.params)
        return blocks + attachments(files, self._url)

    def _exceptions(
        self, event: Any, entry: Entry, series: _Period | None, occurrences: list[Any]
    ) -> Iterator[Block]:
        """A line for each date on which a series is not as its rule says."""
        usual, replaced = {entry.title, *(block.text for block in entry.blocks)}, set()
        for each in occurrences:
            now = self._period(each, series)
            was = next(self._dates(each, "RECURRENCE-ID", series), now)
            if was is None or now is None:
                yield from field("Changed", _text(each, "RECURRENCE-ID"))
            elif _text(each, "STATUS").strip().upper() == "CANCELLED":
                yield from was.field("Cancelled")
            else:
                replaced.add(was.start)
                texts = (one_line(_text(each, "SUMMARY")), *(b.text for b in self._details(each)))
                news = [text for text in texts if text and text not in usual]
                yield from _occurrence(was, now, series, news)
        for was in self._dates(event, "EXDATE", series):
            yield from () if was.start in replaced else was.field("Cancelled")
        for extra in self._dates(event, "RDATE", series):
            yield from extra.field("Also on")
        for name in ("EXDATE", "RDATE"):
            broken = (str(each) for each in _every(event, name) if isinstance(each, vBroken))
            yield from field(name.capitalize(), ", ".join(broken))


def _occurrence(was: _Period, now: _Period, series: _Period | None, news: list[str]) -> list[Block]:
    start, end = instant(now.start), instant(now.end)
    if start != instant(was.start):
        return now.field("Moved", "; ".join([f"{written(was.start)} to {now.words()}", *news]))
    is_as_long = series is None or end - start == instant(series.end) - instant(series.start)
    return [] if is_as_long and not news else now.field("Changed", "; ".join([now.words(), *news]))
