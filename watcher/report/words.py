"""Which words differ between two texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import regex
from rapidfuzz.distance import Indel, Postfix, Prefix

# Aligning costs one bit for each pair of words; past this the middle counts as replaced.
_MAX_PAIRS = 100_000_000

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\w--[{UNSPACED}]]+"
_GLYPH = r"\p{Regional_Indicator}{1,2}|\X"  # \X alone is quadratic on a run of flags
# "1,250.00", "10:30" and "don't" are one word; in scripts without spaces each character is one.
_TOKEN = regex.compile(
    rf"(\s*+)({_LETTERS}(?:(?:['’]|(?<=\d)[.,:](?=\d)){_LETTERS})*|{_GLYPH}|\Z)", regex.VERSION1
)


@dataclass(frozen=True)
class WordRun:
    kind: Literal["same", "removed", "added"]
    text: str


def word_diff(before: str, after: str) -> list[WordRun]:
    """Runs in reading order: those not added spell `before`, those not removed spell `after`.

    >>> [(run.kind, run.text) for run in word_diff("Fee: 40 a term", "Fee: 45 a term")]
    [('same', 'Fee: '), ('removed', '40'), ('added', '45'), ('same', ' a term')]
    """
    runs: list[WordRun] = []
    for same, group in groupby(_pairs(before, after), key=lambda pair: pair[0] == pair[1]):
        old, new = ("".join(side) for side in zip(*group, strict=True))
        runs += [WordRun("same", old)] if same else [WordRun("removed", old), WordRun("added", new)]
    return [run for run in runs if run.text]


def _pairs(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Both texts, cut into pairs of corresponding pieces."""
    old: list[tuple[str, str]] = _TOKEN.findall(before)
    new: list[tuple[str, str]] = _TOKEN.findall(after)
    old_at = new_at = 0
    for old_start, new_start, size in _matches(old, new):
        removed, added = old[old_at:old_start], new[new_at:new_start]
        if removed and added and removed[0][0] == added[0][0] != "":
            yield removed[0][0], added[0][0]
            removed[0], added[0] = ("", removed[0][1]), ("", added[0][1])
        if removed or added:
            yield "".join(map("".join, removed)), "".join(map("".join, added))
        old_at, new_at = old_start + size, new_start + size
        kept = old[old_start:old_at], new[new_start:new_at]
        if kept[0] == kept[1] and (text := "".join(map("".join, kept[0]))):
            yield text, text
            continue
        for (old_space, word), (new_space, _) in zip(*kept, strict=True):
            if old_space or new_space:
                yield old_space, new_space
            if word:
                yield word, word


def _matches(old: list[tuple[str, str]], new: list[tuple[str, str]]) -> list[tuple[int, int, int]]:
    """The runs of equal words, as (old start, new start, length). Spaces are ignored."""
    numbers: dict[str, int] = {}
    left = [numbers.setdefault(word, len(numbers)) for _, word in old]
    right = [numbers.setdefault(word, len(numbers)) for _, word in new]
    head = Prefix.similarity(left, right)
    tail = Postfix.similarity(left[head:], right[head:])
    left, right = left[head : len(left) - tail], right[head : len(right) - tail]
    middle = []
    if len(left) * len(right) <= _MAX_PAIRS:
        blocks = Indel.editops(left, right).as_matching_blocks()
        middle = [(head + block.a, head + block.b, block.size) for block in blocks if block.size]
    return [(0, 0, head), *middle, (len(old) - tail, len(new) - tail, tail)]
