"""The words and the figures of a text, whatever its language, case and punctuation."""

import re
from collections import Counter
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+")
_FIGURE = re.compile(
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m\b"
    r"|\d{1,3}(?:[,.' \u00a0\u202f]\d{3})+(?!\d)|\d+",
    re.I,
)


def words_in(texts: Iterable[str]) -> Counter[str]:
    return Counter(_WORD.findall(" ".join(texts).casefold()))


def overlap(first: Counter[str], second: Counter[str]) -> float:
    """The share of the longer text's words that the other has too."""
    return (first & second).total() / max(first.total(), second.total(), 1)


def figures_in(texts: Iterable[str]) -> Counter[str]:
    """Spelt alike for "1,200" and "1.200,00", and for "2 pm" and "14:00"."""
    found: list[str] = []
    for each in _FIGURE.finditer("\n".join(texts)):
        if each["half"]:
            hour = int(each["hour"]) % 12 + 12 * (each["half"] in "pP")
            found += str(hour), each["minute"] or ""
        else:
            found.append("".join(str(int(digit)) for digit in each[0] if digit.isdecimal()))
    return Counter(filter(None, (figure.lstrip("0") for figure in found)))


def has_other_figure(before: Iterable[str], after: Iterable[str]) -> bool:
    """Whether a figure went and another came. One that is spelt out on one side does not count."""
    old, new = figures_in(before), figures_in(after)
    return bool(old - new and new - old)
