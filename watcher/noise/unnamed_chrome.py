"""Finds chrome that its markup does not name, from headings, runs of links and their places."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from watcher.content.html.layout import Region
from watcher.content.patterns import caseless
from watcher.noise import phrases
from watcher.noise.dates import starts_with_weekday
from watcher.noise.frame_edges import rest_of_frame
from watcher.noise.phrases import (
    PRICE,
    is_notice_heading,
    links_a_document,
    word_count,
)
from watcher.noise.structure import PageStructure
from watcher.noise.teasers import is_official
from watcher.records import Block
from watcher.urls import origin_of, page_key

_SHORTEST_MENU = 4
_SHORTEST_MENU_WITH_HOME = 3
_LONGEST_MENU = 400
_LONGEST_HEADING = 50
_TOP_BLOCKS = 12
_JUMP = re.compile(r'href="([^"#]*)#[\w-]')
_HOME_PAGE = caseless(r"https?://[^/]+/(?:index\.\w+)?")
_PROSE_OF_AN_ARTICLE = 1000
_LONGEST_FILLER = 1000
_LEAST_PROSE = 100


def label_unnamed(page: PageStructure, notices: set[int]) -> None:
    page.label((index for index in _headed_boxes(page) if index not in notices), "related")
    _label_page_top(page, notices)
    _label_link_runs(page, notices)
    for rule, indices in rest_of_frame(page):
        page.label((index for index in indices if index not in notices), rule)


def _headed_boxes(page: PageStructure) -> Iterator[int]:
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
    boxes = {r.start: r for r in page.regions if r.start in starts and r.end > r.start + 1}
    for region in boxes.values():
        if _is_a_box(page, region):
            yield region.start
            yield from _items(page, region)


def _items(page: PageStructure, region: Region) -> Iterator[int]:
    """The box's blocks up to an unlinked heading. Of teasers, only links, pictures and prices."""
    is_filler = phrases.FILLER_HEADING.fullmatch(page.blocks[region.start].text)
    for index in region.indices[1:]:
        block = page.blocks[index]
        if block.level and not block.links:
            return
        is_price = word_count(block.text) <= 3 and PRICE.search(block.text)
        if (is_filler or page.is_link[index] or block.images or is_price) and not is_official(
            block
        ):
            yield index


def _is_a_box(page: PageStructure, region: Region) -> bool:
    heading, *rest = page.blocks_in(region)
    if any(0 < block.level <= heading.level for block in rest):
        return False
    if page.is_the_subject(region) or page.follows_title(region):
        return False
    if page.prose_outside(region) < _LEAST_PROSE:
        return False
    if phrases.FILLER_HEADING.fullmatch(heading.text):
        return page.length(region) <= _LONGEST_FILLER
    return page.link_density(region) >= 0.15


def _label_link_runs(page: PageStructure, notices: set[int]) -> None:
    origin = origin_of(page.url)
    for run in _link_runs(page, notices):
        heading = page.blocks[run.start - 1] if run.start else None
        if heading and len(heading.text) > _LONGEST_HEADING:
            heading = None
        if heading and is_notice_heading(heading):
            continue
        if heading and phrases.RELATED_HEADING.fullmatch(heading.text):
            if page.prose(0, run.start - 1) > 100:
                taken = [i for i in (run.start - 1, *run) if not links_a_document(page.blocks[i])]
                page.label(taken, "related")
            continue
        if len(run) > _LONGEST_MENU:
            continue
        if (
            len(run) < _SHORTEST_MENU_WITH_HOME
            and sum(len(page.blocks[i].links) for i in run) < _SHORTEST_MENU_WITH_HOME
        ):
            continue
        items = [index for index in run if page.is_menu_item(index)]
        links = [link for index in items for link in page.blocks[index].links]
        size = max(len(items), len(links))
        if size < _SHORTEST_MENU_WITH_HOME or len(items) < 0.6 * len(run):
            continue
        if size < _SHORTEST_MENU and not (page.precedes_title(run) and _leads_home(page, items)):
            continue
        if (rule := _rule_by_position(page, run)) and not page.are_headlines(items):
            page.label(items, rule)
        _mark_menu_like(page, items, origin)


def _mark_menu_like(page: PageStructure, items: list[int], origin: str) -> None:
    for index in items:
        block = page.blocks[index]
        is_internal = all(link.startswith(origin) for link in block.links)
        if is_internal and not block.chrome and not block.pinned:
            page.blocks[index] = replace(block, menu_like=True)


def _leads_home(page: PageStructure, items: list[int]) -> bool:
    """Whether a link leads to the home page. A logo does not count: it may stand anywhere."""
    return any(
        phrases.HOME.match(block.text) or any(map(_HOME_PAGE.fullmatch, block.links))
        for block in (page.blocks[index] for index in items)
        if not block.images
    )


def _label_page_top(page: PageStructure, notices: set[int]) -> None:
    """Labels skip links, and a line with today's date, just above a menu."""
    for index, block in enumerate(page.blocks[:_TOP_BLOCKS]):
        if block.level or page.prose(0, index) > 100:
            return
        if block.chrome or index in notices:
            continue
        if not any(b.chrome == "navigation" for b in page.blocks[index + 1 : index + 4]):
            continue
        if page.is_link[index] and _only_jumps(block, page.url):
            page.label([index], "navigation")
        elif starts_with_weekday(block.text):
            page.label([index], "header")


def _only_jumps(block: Block, url: str) -> bool:
    """Whether each of the block's links leads to a place on its own page."""
    jumps = _JUMP.findall(block.markup)
    is_here = all(page_key(link) == page_key(url) for link in block.links if link[:4] == "http")
    return is_here and 0 < len(jumps) == block.markup.count("href=")


def _link_runs(page: PageStructure, notices: set[int]) -> Iterator[range]:
    """Stretches of content blocks that are links. A menu's unlinked titles do not end one."""
    start = last = -1
    for index, block in enumerate(page.blocks):
        is_free = not block.chrome and index not in notices
        if is_free and block.markup and not block.level and page.is_link[index]:
            start, last = index if start < 0 else start, index
        elif start >= 0 and not (is_free and index == last + 1 and _is_menu_title(page, index)):
            yield range(start, last + 1)
            start = -1
    if start >= 0:
        yield range(start, last + 1)


def _is_menu_title(page: PageStructure, index: int) -> bool:
    block = page.blocks[index]
    return page.is_label(index) and not (
        is_notice_heading(block) or phrases.RELATED_HEADING.fullmatch(block.text)
    )


def _rule_by_position(page: PageStructure, run: range) -> str | None:
    """Links before an article's title, or between its end and the copyright line."""
    total = len(page.blocks)
    before, after = page.prose(0, run.start), page.prose(run.stop, total)
    if page.precedes_title(run) and before < after / 4:
        return "navigation"
    if before < _PROSE_OF_AN_ARTICLE or after > before / 10:
        return None
    closing = page.blocks[run.stop : run.stop + 6]
    ends_page = any(
        not block.chrome and word_count(block.text) < 30 and phrases.COPYRIGHT.search(block.text)
        for block in closing
    )
    return "footer" if ends_page else None
