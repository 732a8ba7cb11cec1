"""Dates and times as pages write them, in any language.

No pattern holds the name of a month. `marked` overwrites each date, age and weekday with a mark,
and the patterns here and in mask_rules.py match the marks.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from watcher.content.patterns import caseless, deferred
from watcher.noise import cldr
from watcher.noise.ages import find_ages

# Unicode keeps these characters for a program's own use.
_DATE, _MONTH, _SHORT_MONTH, _WEEKDAY, _AGE, _TODAY, _PERIOD, _AT = map(chr, range(0xFDE0, 0xFDE8))
MARKS = r"\ufde"
"""Is in the source of each pattern that must be given marked text."""
DATE, WEEKDAY, AGO, TODAY, PERIOD, MONTH, _AT_WORD = (
    rf"\u{ord(mark):x}++" for mark in (_DATE, _WEEKDAY, _AGE, _TODAY, _PERIOD, _MONTH, _AT)
)

_DAY = r"(?<!\d)[0-3]?\d(?!\d)(?:st|nd|rd|th|er|[.º°])?"
_YEAR = r"(?:19|20)\d\d(?!\d)"
_ANY_YEAR = r"(?:19|20|25)\d\d(?!\d)"
_BUDDHIST_ERA, _REIWA = 543, 2018
_IN_FIGURES = deferred(
    rf"(?<![\d.])(?:{_YEAR}(?:[-/]|\. ?)[01]?\d(?:[-/]|\. ?)[0-3]?\d(?!\d)"
    rf"|[0-3]?\d(?:[-/]|\. ?)[0-3]?\d(?:[-/]|\. ?){_YEAR}"
    r"|[0-3]?\d/[0-3]?\d/\d\d(?!\d)|[0-3]\d[-.][0-3]\d[-.]\d\d(?![\d]|\.\d)"
    r"|(?:(?:令和)?\d{1,4} ?[年년] ?)?\d\d? ?[月월] ?\d\d? ?[日일]"
    rf"|[0-3]?\d [Tt]h(?:án)?g [01]?\d(?:,| năm)? {_YEAR})"
)
MONTH_OF_YEAR = rf"{MONTH}\.?,? (?:de )?{_YEAR}"
# A minus after bare minutes is a range of hours, not an offset.
ZONE = (
    r"(?: ?\(?(?-i:Z|UTC|GMT|[A-Z]{1,3}[SDE]?T|MES?Z|WIB)\b\)?)?"
    r"(?:(?: ?\+|(?:(?<=:\d\d:\d\d)|(?<=[CT])|(?<=\.\d{3})) ?-)\d\d:?\d\d)?"
)
TIME = (
    r"(?:(?:[上下]午|午[前後]|오[전후]) ?)?"
    r"(?<![\d:])(?:[0-2]?\d[:h][0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?!\d)(?: ?[ap]\.?m\b\.?)?"
    r"|[01]?\d(?:\.[0-5]\d)? ?[ap]\.?m\b\.?|[0-2]?\d(?:\.[0-5]\d)?(?= ?(?:uhr|uur)\b)"
    rf"|\d\d?[時时]\d\d?分(?:\d\d?秒)?)(?: ?(?:uhr|uur|hrs|h)\b)?{ZONE}"
)
AT = rf"(?:T|[\s,،|@–-]*(?:(?:{_AT_WORD}\.?|on|alle|o) )?)"
MOMENT = rf"(?:{DATE}(?:{AT}{TIME}(?: {_YEAR})?)?|{TIME}(?:{AT}{DATE})?)"
SCHEDULED = (
    r"deadline|\bdue\b|closing|closes|expir|effective|until|\bexam|\bevent|meeting|hearing|starts"
    r"|begins|frist|termin|date limite|échéance|plazo|fecha límite|scadenza|prazo|締切|截止"
)
"""Words that show a date or a time to be one that somebody set."""

_DAY_NUMBER = re.compile(r"(?<!\d)\d\d?(?!\d)")
_OTHER_DIGIT = deferred(r"[^\D0-9]")
_WEEKDAY_BEFORE = caseless(r"[.,،]{0,2} ?(?:the |den |le |ngày )?")
_WEEKDAY_AFTER = deferred(r" ?\((\w{1,9})\.?\)")
_BEFORE_A_TIME = deferred(r"\.? \d\d?[:.h]\d\d|\.? \d\d? ?[apAPuU]")

Span = tuple[int, int]
Day = tuple[int | None, int, int]
"""Year, if it is given, month and day."""


@cache
def _with_a_name() -> re.Pattern[str]:
    fillers = "|".join(("of", r"[พค]\.ศ", *cldr.DATE_FILLERS.values))
    gap = rf"\.?[,،]?[ /-]?(?:(?:{fillers})\.? )?"
    any_month = rf"[{_MONTH}{_SHORT_MONTH}]++"
    return re.compile(
        rf"(?<![\d.])(?:(?:{_DAY}{gap}{any_month}|{any_month}\.? ?{_DAY}){gap}{_ANY_YEAR}"
        rf"(?: ?(?:{fillers})\.)?|{_YEAR}(?:\.| m\.|\. gada) (?:{any_month}\.? {_DAY}(?: d\.)?"
        rf"|{_DAY} {any_month})|{_DAY}(?!,){gap}{MONTH}\.?)|{MONTH}\.? ?{_DAY}(?!:\d)",
        re.I,
    )


def _overwritten(text: str, spans: Iterable[tuple[int, ...]], mark: str) -> str:
    pieces, done = [], 0
    for start, end, *_ in spans:
        if start >= done:
            pieces += [text[done:start], mark * (end - start)]
            done = end
    return "".join(pieces) + text[done:]


def _plain_digits(text: str) -> str:
    return text if text.isascii() else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def with_months_marked(text: str) -> str:
    return _overwritten(text, cldr.MONTHS.find(text), _MONTH)


def _bare_dates(text: str) -> list[Span]:
    if not _DAY_NUMBER.search(text):
        return []
    text = _plain_digits(text)
    found = [match.span() for match in _IN_FIGURES.finditer(text)]
    named = _overwritten(with_months_marked(text), cldr.SHORT_MONTHS.find(text), _SHORT_MONTH)
    if named != text:
        found += [m.span() for m in _with_a_name().finditer(_overwritten(named, found, _DATE))]
    return sorted(found)


@lru_cache(maxsize=4096)
def has_date(text: str) -> bool:
    return bool(_bare_dates(text))


def find_dates(text: str) -> list[Span]:
    """Each with its weekday, if it has one.

    >>> find_dates("Stand: Mo., 4. Januar 2027")
    [(7, 26)]
    """
    found = _bare_dates(text)
    if not found:
        return []
    names = list(cldr.WEEKDAYS.find(text))
    # "Do" is Thursday, but "do 5 maja" is "until 5 May".
    short = [
        each
        for each in cldr.SHORT_WEEKDAYS.find(text)
        if not text[each.start].islower() or text[each.end : each.end + 1] in ".,"
    ]
    starts = {each.end: each.start for each in (*short, *names)}
    ends = {each.start: each.end for each in names}
    dates, done = [], 0
    for start, end in found:
        for edge in range(max(start - 8, done), start + 1):
            if starts.get(edge, -1) >= done and _WEEKDAY_BEFORE.fullmatch(text, edge, start):
                start = starts[edge]
                break
        note = _WEEKDAY_AFTER.match(text, end)
        if note and (note.end(1) in starts or note[1].lower() in cldr.SHORT_WEEKDAYS.values):
            end = note.end()
        done = ends.get(end) or ends.get(end + 1) or ends.get(end + 2) or end
        dates.append((start, done))
    return dates


def starts_with_weekday(text: str) -> bool:
    """Whether the text is one date, with the day of the week before it."""
    return find_dates(text) == [(0, len(text))] and _bare_dates(text)[0][0] > 0


@lru_cache(maxsize=16)
def marked(text: str) -> str:
    """The text, at the same length, with a mark on each character of a date, an age and so on."""
    text = _plain_digits(text)
    # Later marks cover earlier ones.
    at_words = (at for at in cldr.TIME_FILLERS.find(text) if _BEFORE_A_TIME.match(text, at.end))
    result = _overwritten(text, at_words, _AT)
    for phrases, mark in (
        (cldr.PERIODS, _PERIOD),
        (cldr.DAYS, _TODAY),
        (cldr.MONTHS, _MONTH),
        (cldr.WEEKDAYS, _WEEKDAY),
    ):
        result = _overwritten(result, phrases.find(text), mark)
    return _overwritten(_overwritten(result, find_dates(text), _DATE), find_ages(text), _AGE)


def possible_days(written: str) -> set[Day]:
    """The days that one date may mean: 03/04/2027 is either of two.

    >>> possible_days("Monday, 4 January 2027")
    {(2027, 1, 4)}
    """
    start, end = next(iter(_bare_dates(written)), (0, 0))
    written = written[start:end]
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    if not numbers:
        return set()
    for phrases in (cldr.MONTHS, cldr.SHORT_MONTHS):
        for start, end, _ in phrases.find(written):
            year = max(numbers) - _BUDDHIST_ERA * (max(numbers) >= 2500)
            months = phrases.meanings(written[start:end])
            return {(year if len(numbers) > 1 else None, each, min(numbers)) for each in months}
    if len(numbers) < 3:
        return {(None, numbers[0], numbers[-1])}
    first, second, third = numbers[:3]
    if first > 31 or written.startswith("令和"):
        return {(first if first > 31 else first + _REIWA, second, third)}
    year = third if third > 99 else 2000 + third
    return {(year, first, second), (year, second, first)}


def days_in(text: str) -> set[Day]:
    return {day for start, end in _bare_dates(text) for day in possible_days(text[start:end])}


def same_day(these: set[Day], those: set[Day]) -> bool:
    return any(
        this[1:] == that[1:] and (this[0] == that[0] or None in (this[0], that[0]))
        for this in these
        for that in those
    )
