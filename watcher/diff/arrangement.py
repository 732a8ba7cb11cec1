"""Where a block's place is content, and where it says nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

from msgspec.structs import replace

from watcher.diff.alignment import Pair
from watcher.noise.phrases import word_count
from watcher.records import Block, BlockKind, Document
from watcher.urls import host_of

_FEWEST_WORDS_OF_A_BANNER = 5


def reordered(
    old: Document, new: Document, stayed: list[Pair], moved: list[Pair]
) -> dict[Pair, tuple[Block, Block]]:
    """The entries of numbered lists that passed another entry, each with its two numbers.

    An insertion renumbers the entries after it, but none of them passes another.
    """
    was, now = _places(old), _places(new)
    lists: dict[Pair, list[Pair]] = defaultdict(list)
    for i, j in sorted((*stayed, *moved)):
        if i in was and j in now and not (old.blocks[i].chrome or new.blocks[j].chrome):
            lists[was[i][0], now[j][0]].append((i, j))
    told, has_moved = [], set(moved)
    for pairs in lists.values():
        # Links beside the main text are a ranking of other pages.
        if all(new.blocks[j].links and new.is_beside_main_text(j) for _, j in pairs):
            continue
        latest = list(accumulate((j for _, j in pairs), max))
        earliest = list(accumulate((j for _, j in reversed(pairs)), min))[::-1]
        passed = [
            (i, j)
            for (i, j), high, low in zip(pairs, latest, earliest, strict=True)
            if (high > j or low < j) and (i, j) in has_moved
        ]
        # Of two neighbours that swap, only one needs to move.
        swaps = {(now[j][1], was[i][1]) for i, j in passed}
        told += [*passed, *((i, j) for i, j in pairs if (was[i][1], now[j][1]) in swaps)]
    return {
        (i, j): (_numbered(old.blocks[i], was[i][1]), _numbered(new.blocks[j], now[j][1]))
        for i, j in told
    }


def _places(document: Document) -> dict[int, tuple[int, int]]:
    """By an entry's first block, which list it is in and its number."""
    return {
        index: (which, number)
        for which, entries in enumerate(document.numbered)
        for index, number in entries
    }


def _numbered(block: Block, number: int) -> Block:
    return replace(
        block,
        kind=BlockKind.PARAGRAPH if block.kind is BlockKind.ITEM else block.kind,
        text=f"{number}. {block.text}",
        markup=block.markup and f"{number}. {block.markup}",
    )


def free_standing(document: Document) -> Iterator[list[int]]:
    """The blocks of banners and of lists of social links, which are not about their heading.

    Each is linked, is on the page once, and has none of its like beside it. Its section has other
    text. So a course that leaves one list for another is neither.
    """
    blocks = document.blocks
    counts = Counter(block.text or block.images for block in blocks)
    content = [index for index, block in enumerate(blocks) if not block.chrome]
    kinds = Counter(_kind(blocks[index]) for index in content)
    for is_heading, indices in groupby(content, lambda index: bool(blocks[index].level)):
        section = list(indices)
        runs = [list(run) for _, run in groupby(section, lambda index: _kind(blocks[index]))]
        if is_heading or len(runs) < 2:
            continue
        for before, run in pairwise(([], *runs)):
            members = [blocks[index] for index in run]
            if not all(b.links and counts[b.text or b.images] == 1 for b in members):
                continue
            if _is_social(members):
                # "Follow us:" goes with its list.
                yield [*(i for i in before[-1:] if blocks[i].text.endswith(":")), *run]
            elif kinds[_kind(members[0])] == 1 and _is_banner(members[0]):
                yield run


def _kind(block: Block) -> tuple[str, bool]:
    return block.slot, bool(block.links)


def _is_social(blocks: list[Block]) -> bool:
    """Whether each link leads to a site of its own, and has a name for its text."""
    hosts = [host_of(link) for block in blocks for link in block.links]
    is_named = all(word_count(block.text) <= 3 * len(block.links) for block in blocks)
    return is_named and len({*hosts, host_of(blocks[0].base)}) == len(hosts) + 1 > 2


def _is_banner(block: Block) -> bool:
    """A picture, or a sentence in a box."""
    is_boxed = block.slot != "p" and word_count(block.text) >= _FEWEST_WORDS_OF_A_BANNER
    return block.kind is BlockKind.PARAGRAPH and (is_boxed or bool(block.images))
