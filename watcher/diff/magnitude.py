"""How much of a text an edit touches."""

from collections import Counter
from collections.abc import Sequence

from watcher.records import Block, Document, Edit

# Past this many pairs of characters, words are counted rather than characters aligned.
_CHARACTER_PAIRS = 400_000_000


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
