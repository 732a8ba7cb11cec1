"""Finds a page's main text: the smallest element that holds most of its prose."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import accumulate

from watcher.content.html.layout import Region
from watcher.noise.structure import PageStructure, ancestors

SHORTEST = 800
_SHARE_OF_PROSE = 0.7


@dataclass(frozen=True)
class MainText:
    indices: range
    """From the title on. What stands between the title and the text is what the page is about."""
    length: int
    """Its characters outside links."""
    holder: Region
    """The smallest element that holds both the title and the text."""

    def is_beside(self, indices: range) -> bool:
        return indices.start >= self.indices.stop or indices.stop <= self.indices.start


def find_main_text(page: PageStructure, cards: Container[int]) -> MainText | None:
    """The blocks in `cards` do not count as prose."""
    blocks = page.blocks
    lengths = [
        0 if block.chrome or index in cards else len(block.text) - linked
        for index, (block, linked) in enumerate(zip(blocks, page.link_lengths, strict=True))
    ]
    sums = list(accumulate(lengths, initial=0))
    least = max(_SHARE_OF_PROSE * sums[-1], SHORTEST)
    text = next((r for r in reversed(page.regions) if sums[r.end] - sums[r.start] >= least), None)
    if text is None:
        return None
    titles = (i for i in range(text.start, -1, -1) if blocks[i].level == 1 and lengths[i])
    start = next(titles, text.start)
    holder = next((each for each in (text, *ancestors(text)) if each.start <= start), text)
    return MainText(range(start, text.end), sums[text.end] - sums[text.start], holder)
