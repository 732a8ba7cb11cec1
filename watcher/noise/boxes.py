"""Finds the boxes that only their heading shows to be chrome."""

from __future__ import annotations

from collections.abc import Iterator

from watcher.content.html.layout import Layout, Region
from watcher.noise import phrases
from watcher.noise.evidence import PRICE, Evidence, links_a_document, word_count
from watcher.noise.notices import calls_off, names_a_paper

_LONGEST_HEADING = 50
_LONGEST_FILLER = 1000
_LEAST_PROSE = 100


def headed_boxes(layout: Layout, page: Evidence) -> Iterator[int]:
    """The blocks of boxes such as "Customers also bought" and "Quote of the day"."""
    starts = {
        index
        for index, block in enumerate(page.blocks)
        if block.level > 1
        and len(block.text) <= _LONGEST_HEADING
        and (
            phrases.RELATED_HEADING.fullmatch(block.text)
            or phrases.FILLER_HEADING.fullmatch(block.text)
        )
    }
    # The innermost element that holds more than the heading comes last.
    boxes = {r.start: r for r in layout.regions if r.start in starts and r.end > r.start + 1}
    for region in boxes.values():
        if _is_a_box(page, region):
            yield region.start
            yield from _items(page, region)


def _items(page: Evidence, region: Region) -> Iterator[int]:
    """Up to any heading that is no link. Of teasers, only links, pictures and prices."""
    is_filler = phrases.FILLER_HEADING.fullmatch(page.blocks[region.start].text)
    for index in region.indices[1:]:
        block = page.blocks[index]
        if block.level and not block.links:
            return
        is_price = word_count(block.text) <= 3 and PRICE.search(block.text)
        is_news = links_a_document(block) or names_a_paper(block.text) or calls_off(block.text)
        if (is_filler or page.is_link[index] or block.images or is_price) and not is_news:
            yield index


def _is_a_box(page: Evidence, region: Region) -> bool:
    heading, *rest = page.blocks[region.start : region.end]
    if any(0 < block.level <= heading.level for block in rest):
        return False
    if page.is_the_subject(region) or page.follows_title(region):
        return False
    if page.prose_outside(region) < _LEAST_PROSE:
        return False
    if phrases.FILLER_HEADING.fullmatch(heading.text):
        return page.length(region) <= _LONGEST_FILLER
    return page.link_density(region) >= 0.15
