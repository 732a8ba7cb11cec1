"""The few words of a text that show why it was found."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, islice
from re import escape, finditer
from typing import NamedTuple

from watcher.content.phrases import Language
from watcher.content.terms import fold, fold_character
from watcher.search.query import Query

LENGTH = 220
LEAD = 60
ELLIPSIS = "…"
# In the text of JSON or XML, these enclose the path of the members that follow.
PATH_OPENING, PATH_CLOSING = "⟨", "⟩"

_MAX_MATCHES = 500
_LONGEST_WORD = 25
_CHUNK_LENGTH = 128

Range = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    highlights: list[Range]
    """Each is a `text[start:end]`. They are in order and never touch."""


def make_snippet(text: str, query: Query, language: Language) -> Snippet:
    """The stretch of composed text that holds the most parts of the query, else its beginning."""
    found, (first, last) = find_words(text, query, language)
    start = max(0, min(first - LEAD, len(text) - LENGTH))
    end = min(len(text), max(start + LENGTH, min(last, first + 2 * LENGTH)))
    # Cut between words, where there are any.
    if start and (space := text.find(" ", start - 1, min(first, start + _LONGEST_WORD))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LONGEST_WORD), end + 1)) > 0:
        end = space
    opening = _path_above(text, start, first) + ELLIPSIS if start else ""
    shift = len(opening) - start
    shown = [
        (max(left, start) + shift, min(right, end) + shift)
        for left, right in found
        if left < end and right > start
    ]
    return Snippet(opening + text[start:end] + (ELLIPSIS if end < len(text) else ""), shown)


def _path_above(text: str, start: int, match: int) -> str:
    """The path of the record that the match is in, if the snippet starts below that."""
    opening = text.rfind(PATH_OPENING, 0, match)
    closing = text.find(PATH_CLOSING, opening, opening + LENGTH)
    return f"{text[opening : closing + 1]} " if 0 <= opening < start and closing > 0 else ""


def find_words(text: str, query: Query, language: Language) -> tuple[list[Range], Range]:
    """Where the query's words are in composed text, and the best of those places."""
    found = _matches(text, query, language)
    in_a_row = _matches(text, Query(query.in_a_row, ()), language) if query.in_a_row else []
    best = in_a_row[-1][0] if in_a_row else _best_match(found)
    every = [match for ranges in found for match in ranges]
    # Only so many matches are listed, and the phrase may come after them all.
    is_listed = not in_a_row or any(start == best[0] for start, _ in every)
    return _joined(every if is_listed else [*every, best]), best


def _matches(text: str, query: Query, language: Language) -> list[list[Range]]:
    """For each part of the query, where it stands."""
    folded, origins = fold(text), _OriginalPositions(text)
    phrases = [
        [
            (origins.of(match.start()), origins.of(match.end() - 1) + 1)
            for match in islice(phrase.pattern(language).finditer(folded), _MAX_MATCHES)
        ]
        for phrase in query.phrases
    ]
    symbols = [
        [match.span() for match in islice(finditer(escape(symbol), text), _MAX_MATCHES)]
        for symbol in query.symbols
    ]
    return [ranges for ranges in phrases + symbols if ranges]


def _best_match(found: list[list[Range]]) -> Range:
    def parts_in_sight(match: Range) -> int:
        nearest = ((ranges, bisect_left(ranges, (match[0], 0))) for ranges in found)
        edge = match[0] + LENGTH - LEAD
        return sum(index < len(ranges) and ranges[index][0] < edge for ranges, index in nearest)

    every = sorted(match for ranges in found for match in ranges)
    return max(every, key=parts_in_sight, default=(0, 0))


def _joined(ranges: list[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


class _OriginalPositions:
    """Maps a position in the folded text back to its position in the original."""

    def __init__(self, text: str) -> None:
        self._chunks = [text[at : at + _CHUNK_LENGTH] for at in range(0, len(text), _CHUNK_LENGTH)]
        sizes = (len(each if each.isascii() else fold(each)) for each in self._chunks)
        self._starts = list(accumulate(sizes, initial=0))

    def of(self, place: int) -> int:
        index = bisect_right(self._starts, place) - 1
        chunk, within = self._chunks[index], place - self._starts[index]
        if not chunk.isascii():
            within = bisect_right(list(accumulate(map(len, map(fold_character, chunk)))), within)
        return index * _CHUNK_LENGTH + within
