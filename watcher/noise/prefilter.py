"""Finds the few patterns that could match a text, without compiling or running the others.

The masks' patterns are slow to compile and to run, and most text has no noise in it. So each
pattern's source is read for keywords: every match holds at least one of them. The keywords are
derived and never listed, so a word that is added to a pattern cannot be forgotten here.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

_TOKEN = re.compile(
    r"(?P<bar>\|)|(?P<open>\((?:\?(?:[:>]|-i:|P<\w+>|(?P<special>)))?)"
    r"|(?:(?P<close>\))|(?P<digit>\\d|\[(?:[0-9](?:-[0-9])?)+\])|(?P<letters>[\w ]+(?![?*+{]))"
    r"|\[(?P<choice>[^\0-\x7f]+)\]|\[\^?\]?(?:\\.|[^]])*\]"
    r"|\\(?:[xuU][0-9a-fA-F]+|N\{.*?\}|\d+|[a-zA-Z])|[.^$]|\\?(?P<sign>.))"
    r"(?:(?:(?P<optional>[?*]|\{0*(?:,\d*)?\})|(?P<repeated>\+|\{[\d,]+\}))[?+]?)?",
    re.S,
)
_DIGIT = re.compile(r"\d")
_LONGEST_REMEMBERED = 300


class Prefilter:
    """Takes the sources of case-blind patterns, written without the flag VERBOSE."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = sources
        self._keywords = cache(self._read_keywords)
        # A table's rows, and the two sides of an edit, often differ in their digits alone.
        self._remembered = lru_cache(maxsize=2048)(self._search)

    def candidates(self, text: str) -> list[int]:
        """The positions of the patterns that may match somewhere in the text."""
        search = self._search if len(text) > _LONGEST_REMEMBERED else self._remembered
        return search(fold(text))

    def _search(self, folded: str) -> list[int]:
        lists = self._keywords("0" in folded)
        return [i for i, words in enumerate(lists) if any(map(folded.__contains__, words))]

    def _read_keywords(self, has_digits: bool) -> list[list[str]]:
        return [keywords(source, has_digits) for source in self._sources]


def fold(text: str) -> str:
    """One spelling for all digits, and for all the letters that `re.I` takes to be the same."""
    return _DIGIT.sub("0", text).replace("İ", "I").lower().upper()


def keywords(source: str, has_digits: bool = True) -> list[str]:
    r"""Folded strings, of which every match has one. The empty string is in any text.

    >>> keywords(r"\d+ (?:page )?(?:views?|hits)|©")
    ['HITS', 'VIEW', '©']
    >>> keywords(r"\d+ (?:page )?(?:views?|hits)|©", has_digits=False)
    ['©']
    """
    kept: list[str] = []
    for word in sorted(set(map(fold, _read_group(_TOKEN.finditer(source), has_digits))), key=len):
        if not any(map(word.__contains__, kept)):
            kept.append(word)
    return sorted(kept)


def _read_group(tokens: Iterator[re.Match[str]], has_digits: bool) -> set[str]:
    """Reads up to the end of a group. Each alternative gives the rarest part that it requires."""
    found: set[str] = set()
    required: list[set[str]] = []
    run = ""
    for token in tokens:
        bar, opens, special, closes, digit, letters, choice, sign, optional, repeated = (
            token.groups()
        )
        literal = "" if optional else "0" if digit else letters or sign or ""
        run += literal
        if digit and literal and not has_digits:
            required.append(set())  # This alternative cannot match.
        if literal and not repeated:
            continue
        if run:
            required.append({run})
        run = literal
        if choice and not optional:
            required.append(set(choice))
        elif opens:
            inner = _read_group(tokens, has_digits)
            # Lookarounds, flags and conditions are passed over.
            if special is None and "" not in inner:
                required.append(inner)
        elif bar or closes:
            found |= _rarest(required)
            required = []
            if closes:
                return {""} if optional else found
    return found | _rarest([*required, {run}])


def _rarest(required: list[set[str]]) -> set[str]:
    """Long words are rare, and so are characters outside ASCII. Digits and spaces are not."""
    if len(required) < 2:
        return required[0] if required else {""}
    return min(required, key=lambda words: sum(map(_frequency, words)))


def _frequency(word: str) -> float:
    return 2.0 ** -(len(word) + 2 * len(word.strip(" 0123456789").encode()))
