"""Lengths of time, and how long ago something happened, in any language."""

import re
from bisect import bisect_left
from typing import NamedTuple

from watcher.content.patterns import caseless, deferred
from watcher.noise.cldr import AGES, DURATIONS, HOUR, MINUTE, UNSPACED

# CLDR has every amount in figures.
_AMOUNT = caseless(
    r"\b(?:(?:about|over|almost|less than|more than|etwa|environ|plus de|más de|circa) )?"
    r"(?:\d+|an?|one|two|three|four|five|six|a few|several|eine[mr]|wenigen|un[eao]?|uma?"
    r"|quelques|een)(?= (?!few)([^\W\d]+))"
)
_TICKS = deferred(r"(?<![\d:.,])(\d{1,3}):([0-5]\d):([0-5]\d)(?![\d:])")
_BETWEEN_PARTS = caseless(r"[,: ]*(?:and |und |et |y )?")
_NUMBER = deferred(r"\d+")
# "3日前まで" and "vor 3 Tagen der Prüfung" count back from something other than now.
_GOES_ON = caseless(
    rf"(?<=[{UNSPACED}])(?!に|更新|发[布表]|發[佈表])[{UNSPACED}]| (?:de[rms]|nach)\b"
)


class Duration(NamedTuple):
    start: int
    end: int
    seconds: int
    step: int
    """The smallest unit that it is given in."""
    largest: int


def find_durations(text: str) -> list[Duration]:
    """
    >>> find_durations("Noch 2 Tage, 3 Std.")
    [Duration(start=5, end=18, seconds=183600, step=3600, largest=86400)]
    """
    parts = []
    for match in _TICKS.finditer(text):
        hours, minutes, seconds = map(int, match.groups())
        parts.append(Duration(*match.span(), hours * HOUR + minutes * MINUTE + seconds, 1, HOUR))
    for start, end, unit in DURATIONS.find(text):
        if (amount := _amount(text, start, end)) is not None:
            parts.append(Duration(start, end, amount * unit, unit, unit))
    found: list[Duration] = []
    for part in sorted(parts):
        if found and _are_one(found[-1], part, text):
            found[-1] = _joined(found[-1], part)
        elif not found or found[-1].end <= part.start:
            found.append(part)
    return found


def find_ages(text: str) -> list[Duration]:
    """
    >>> [age.seconds for age in find_ages("قبل 5 دقائق, il y a une heure")]
    [300, 3600]
    """
    if not AGES.may_be_in(text):
        return []
    found = []
    text = _AMOUNT.sub(_in_figures, text)
    ages = list(AGES.find(text))
    # "2 hours, 5 minutes ago" has the word of an age at one end only.
    wholes = [each for each in find_durations(text) if each.largest > each.step] if ages else []
    for start, end, unit in ages:
        amount = _amount(text, start, end)
        if amount is None:
            continue
        age = Duration(start, end, amount * unit, unit, unit)
        after = bisect_left(wholes, (end,))
        for whole in wholes[max(after - 1, 0) : after]:
            if start < whole.end:
                age = whole._replace(start=min(start, whole.start), end=max(end, whole.end))
        if not _GOES_ON.match(text, age.end):
            found.append(age)
    return found


def _in_figures(amount: re.Match[str]) -> str:
    """`about an` becomes `00000001`, so that the text keeps its length."""
    if f"0 {amount[1].lower()}" not in DURATIONS.values:
        return amount[0]
    number = amount[0].split()[-1]
    return (number if number.isdecimal() else "1").zfill(len(amount[0]))


def _amount(text: str, start: int, end: int) -> int | None:
    """None for a year, a fraction or the end of a code."""
    number = _NUMBER.search(text, start, end)
    if number is None:
        return 1
    lead = text[max(number.start() - 2, 0) : number.start()]
    if len(number[0]) > 20 or int(number[0]) > 999 or re.fullmatch(r"\d[.,:]", lead):
        return None
    return int(number[0])


def _are_one(first: Duration, second: Duration, text: str) -> bool:
    is_next = first.end <= second.start and _BETWEEN_PARTS.fullmatch(text, first.end, second.start)
    return bool(is_next) and second.step < first.step


def _joined(first: Duration, second: Duration) -> Duration:
    return first._replace(end=second.end, seconds=first.seconds + second.seconds, step=second.step)
