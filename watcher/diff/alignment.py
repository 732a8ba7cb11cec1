"""Lines up two sequences, in time that grows about in step with their length."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

Pair = tuple[int, int]

_LARGEST_TABLE = 4_000_000
_WINDOW = 2000


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal items, rising on both sides."""
    shortest = min(len(old), len(new))
    head = 0
    while head < shortest and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < shortest - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    pairs = list(zip(range(head), range(head), strict=True))
    old_end, new_end = len(old) - tail, len(new) - tail
    if head < old_end and head < new_end:
        middle = _align_on_unique(old[head:old_end], new[head:new_end])
        pairs.extend((head + i, head + j) for i, j in middle)
    pairs.extend(zip(range(old_end, len(old)), range(new_end, len(new)), strict=True))
    return pairs


def gaps(pairs: list[Pair], old_length: int, new_length: int) -> Iterator[tuple[range, range]]:
    """What lies between the pairs."""
    i = j = 0
    for next_i, next_j in (*pairs, (old_length, new_length)):
        if i < next_i or j < next_j:
            yield range(i, next_i), range(j, next_j)
        i, j = next_i + 1, next_j + 1


def _align_on_unique(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Items that occur once on each side, headings above all, fix where the rest can go."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if new_counts[item] == 1 == old_counts[item]}
    anchors = _longest_rising([(i, places[item]) for i, item in enumerate(old) if item in places])
    pairs = list(anchors)
    for olds, news in gaps(anchors, len(old), len(new)):
        if olds and news:
            found = _common(old[olds.start : olds.stop], new[news.start : news.stop])
            pairs.extend((olds.start + i, news.start + j) for i, j in found)
    return sorted(pairs)


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    ends: list[int] = []
    last_of_length: list[int] = []
    previous = []
    for index, (_, j) in enumerate(pairs):
        length = bisect_left(ends, j)
        previous.append(last_of_length[length - 1] if length else -1)
        ends[length : length + 1] = [j]
        last_of_length[length : length + 1] = [index]
    chain = []
    index = last_of_length[-1] if pairs else -1
    while index >= 0:
        chain.append(pairs[index])
        index = previous[index]
    return chain[::-1]


def _common(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Pair]:
    """A longest common subsequence; of long sequences, one window at a time."""
    if set(old).isdisjoint(new):
        return
    from rapidfuzz.distance import LCSseq

    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    i = j = 0
    while i < len(a) and j < len(b):
        is_last = (len(a) - i) * (len(b) - j) <= _LARGEST_TABLE
        size = len(a) + len(b) if is_last else _WINDOW
        runs = LCSseq.editops(a[i : i + size], b[j : j + size]).as_matching_blocks()
        found = [(i + run.a + k, j + run.b + k) for run in runs for k in range(run.size)]
        if is_last:
            yield from found
            return
        # The end of a window is aligned blind to what follows, so it is done again.
        found = found[: _WINDOW // 2]
        yield from found
        is_close = len(found) > _WINDOW // 10
        i, j = (found[-1][0] + 1, found[-1][1] + 1) if is_close else (i + size, j + size)
