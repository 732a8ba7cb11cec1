"""Lines up two sequences, pairs the blocks that are alike, and measures how much differs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from watcher.records import Block, Document, Edit

Pair = tuple[int, int]

_LARGEST_TABLE = 4_000_000
_WINDOW = 2000
_LEAST_LIKENESS = 50
_LEAST_LIKENESS_OF_HEADINGS = 60  # short words share half their letters by chance
_LOOK_AHEAD = 12
_COMPARED_LENGTH = 400

# Past this many pairs of characters, words are counted rather than characters aligned.
_CHARACTER_PAIRS = 400_000_000


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal items, rising on both sides, in about linear time."""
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


def differing_ranges(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    return list(gaps(align(old, new), len(old), len(new)))


def _align_on_unique(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """First pairs the items that occur once on each side, and then what lies between them."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if new_counts[item] == 1 == old_counts[item]}
    anchors = _longest_increasing(
        [(i, places[item]) for i, item in enumerate(old) if item in places]
    )
    pairs = list(anchors)
    for olds, news in gaps(anchors, len(old), len(new)):
        if olds and news:
            found = _common(old[olds.start : olds.stop], new[news.start : news.stop])
            pairs.extend((olds.start + i, news.start + j) for i, j in found)
    return sorted(pairs)


def _longest_increasing(pairs: list[Pair]) -> list[Pair]:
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
        # The end of a window was aligned without seeing what follows, so it is done again.
        found = found[: _WINDOW // 2]
        yield from found
        is_close = len(found) > _WINDOW // 10
        i, j = (found[-1][0] + 1, found[-1][1] + 1) if is_close else (i + size, j + size)


def pair_up(
    old: list[Block], new: list[Block], runs_on: bool = False
) -> list[tuple[int | None, int | None]]:
    """Every position of both sides, in order. Similar blocks are paired, then those of one kind.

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


def changed_characters(before: str, after: str) -> int:
    """The fewest characters that must be replaced, put in or taken out."""
    from rapidfuzz.distance import Levenshtein

    if len(before) * len(after) <= _CHARACTER_PAIRS:
        return int(Levenshtein.distance(before, after))
    old, new = Counter(before.split()), Counter(after.split())
    sizes = (sum(len(word) * n for word, n in only.items()) for only in (old - new, new - old))
    return max(1, *sizes)


def change_ratio(edits: Sequence[Edit], before: Document, after: Document) -> float:
    """The changed characters as a share of the longer of the two contents."""
    changed = sum(changed_characters(_text(edit.old), _text(edit.new)) for edit in edits)
    size = max(sum(len(b.text) for b in side.blocks if not b.chrome) for side in (before, after))
    return min(1.0, changed / max(size, 1))


def mostly_differ(before: Document, after: Document) -> bool:
    """Whether less than half of the longer content's words are in the other."""
    old, new = (
        Counter(word for block in side.blocks if not block.chrome for word in block.text.split())
        for side in (before, after)
    )
    sizes = [sum(len(word) * n for word, n in words.items()) for words in (old & new, old, new)]
    return 2 * sizes[0] < max(sizes)


def _text(block: Block | None) -> str:
    return " ".join((block.text, *block.links)) if block else ""
