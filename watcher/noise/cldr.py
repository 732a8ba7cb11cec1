"""Looks up months, weekdays and lengths of time in cldr.json, which scripts/cldr_dates.py writes.

A page's `lang` is often missing or wrong, so all languages are in one table.
"""

import json
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from watcher.content.patterns import deferred

MINUTE, HOUR, DAY, WEEK, MONTH, YEAR = 60, 3600, 86_400, 604_800, 2_629_800, 31_557_600

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""The characters of Chinese and Japanese, where each is taken for a word."""

# `\w` would cut a Hindi or a Thai word at each vowel sign.
_LETTER = rf"[^\s\d\0-@\[-`{{-¿،؛׳॰\u2000-\u303f{UNSPACED}\ufdd0-\uffff]"
_TOKEN = deferred(rf"{_LETTER}++(?:[\u200c\u200d]++{_LETTER}*+)*+|\d+|[{UNSPACED}]")
_NUMBER = deferred(r"\d+")
_WITHIN_A_PHRASE = deferred(r"[\s.'’׳॰\u200c-\u200f]*|-|\+ ")


class Found(NamedTuple):
    start: int
    end: int
    value: int


@lru_cache(maxsize=16)
def _words(text: str) -> list[str]:
    """Without case, and with 0 for each number."""
    lowered = text.replace("İ", "i").lower()
    # Persian writes its words with or without a non-joiner.
    lowered = lowered.replace("\u200c", "").replace("\u200d", "")
    return _TOKEN.findall(_NUMBER.sub("0", lowered))


def key_of(phrase: str) -> str:
    """
    >>> key_of("Vor {0} Min.")
    'vor 0 min'
    """
    return " ".join(_words(phrase))


@cache
def _extract() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = json.loads(
        files("watcher.noise").joinpath("cldr.json").read_bytes()
    )
    return found


class Phrases:
    """One of the tables. It is read at first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def values(self) -> dict[str, int]:
        rows = _extract()[self._name].items()
        return {key: int(value) for value, keys in rows for key in keys.split("|")}

    def meanings(self, phrase: str) -> list[int]:
        """`listopad` is October in Croatian and November in Polish."""
        key, rows = f"|{key_of(phrase)}|", _extract()[self._name].items()
        return [int(value) for value, keys in rows if key in f"|{keys}|"]

    @cached_property
    def _index(self) -> dict[str, set[tuple[int, int]]]:
        """By the longest word of a phrase: how many words are before it, and how many in all."""
        index: dict[str, set[tuple[int, int]]] = {}
        for words in map(str.split, self.values):
            longest = max(reversed(words), key=len)
            index.setdefault(longest, set()).add((words.index(longest), len(words)))
        return index

    def may_be_in(self, text: str) -> bool:
        return not self._index.keys().isdisjoint(_words(text))

    def find(self, text: str) -> Iterator[Found]:
        """From left to right, and the longest of those that overlap."""
        if not self.may_be_in(text):
            return
        words = _words(text)
        places = [
            (index - lead, -length, self.values[key])
            for index, word in enumerate(words)
            for lead, length in self._index.get(word, ())
            if index >= lead
            and index - lead + length <= len(words)
            and (key := " ".join(words[index - lead : index - lead + length])) in self.values
        ]
        spans = [token.span() for token in _TOKEN.finditer(text)] if places else []
        free = 0
        for first, minus_length, value in sorted(places):
            own = spans[first : first - minus_length]
            between = (text[a[1] : b[0]] for a, b in pairwise(own))
            if first >= free and all(map(_WITHIN_A_PHRASE.fullmatch, between)):
                free = first + len(own)
                yield Found(own[0][0], own[-1][1], value)


MONTHS = Phrases("months")
SHORT_MONTHS = Phrases("short_months")
"""Abbreviations that may as well be words."""
WEEKDAYS = Phrases("weekdays")
SHORT_WEEKDAYS = Phrases("short_weekdays")
DAYS = Phrases("days")
"""Today, yesterday and the day before, each with how many days ago it is."""
PERIODS = Phrases("periods")
"""This and last week or month."""
DURATIONS = Phrases("durations")
"""A number and a unit, with the unit's length in seconds."""
AGES = Phrases("ages")
DATE_FILLERS = Phrases("date_fillers")
"""Words such as `de` in `3 de mayo`."""
TIME_FILLERS = Phrases("time_fillers")
"""Words such as `um`, between a date and a time."""
