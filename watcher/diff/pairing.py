"""Pairs the blocks that went with those that came in their place."""

from __future__ import annotations

from collections.abc import Iterator

from watcher.diff.alignment import Pair, gaps
from watcher.records import Block

_LEAST_LIKENESS = 50
_LEAST_LIKENESS_OF_HEADINGS = 60  # short words share half their letters by chance
_LOOK_AHEAD = 12
_COMPARED_LENGTH = 400


def pair_up(
    old: list[Block], new: list[Block], runs_on: bool = False
) -> list[tuple[int | None, int | None]]:
    """Every position of both sides, in order: alike blocks together, then like for like.

    `runs_on` says that the last section goes on, unchanged, after these blocks.
    """
    alike = find_alike(old, new) if old and new and len(old) + len(new) > 2 else []
    alike = sorted((*alike, *_renamed(old, new, alike, runs_on)))
    pairs = list(alike)
    for olds, news in gaps(alike, len(old), len(new)):
        pairs.extend(
            (i, j)
            for i, j in zip(olds, news, strict=False)
            if bool(old[i].level) == bool(new[j].level)
            and (len(olds) == len(news) or old[i].slot == new[j].slot)
        )
    pairs.sort()
    ordered: list[tuple[int | None, int | None]] = []
    next_i = next_j = 0
    for i, j in (*pairs, (len(old), len(new))):
        ordered.extend((gone, None) for gone in range(next_i, i))
        ordered.extend((None, came) for came in range(next_j, j))
        ordered.append((i, j))
        next_i, next_j = i + 1, j + 1
    return ordered[:-1]


def _renamed(
    old: list[Block], new: list[Block], alike: list[Pair], runs_on: bool
) -> Iterator[Pair]:
    """Headings over the same text are the same heading, whatever they say."""
    for olds, news in gaps(alike, len(old), len(new)):
        if runs_on if olds.stop == len(old) else not old[olds.stop].level:
            i = next((i for i in reversed(olds) if old[i].level), None)
            j = next((j for j in reversed(news) if new[j].level), None)
            if i is not None and j is not None and old[i].level == new[j].level:
                yield i, j


def find_alike(old: list[Block], new: list[Block]) -> list[Pair]:
    from rapidfuzz.fuzz import ratio

    def likeness(i: int, j: int) -> float:
        if bool(old[i].level) != bool(new[j].level):
            return 0
        least = _LEAST_LIKENESS_OF_HEADINGS if old[i].level else 0
        was, now = old[i].text[:_COMPARED_LENGTH], new[j].text[:_COMPARED_LENGTH]
        return ratio(was, now, score_cutoff=least)

    pairs = []
    start = 0
    for i in range(len(old)):
        ahead = range(start, min(start + _LOOK_AHEAD, len(new)))
        score, nearness = max(((likeness(i, j), -j) for j in ahead), default=(0, 0))
        rivals = range(i + 1, min(i + _LOOK_AHEAD, len(old)))
        if score >= _LEAST_LIKENESS and all(likeness(k, -nearness) <= score for k in rivals):
            pairs.append((i, -nearness))
            start = 1 - nearness
    return pairs
