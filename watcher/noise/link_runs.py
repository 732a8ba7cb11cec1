"""Finds chrome that its markup does not name, from runs of links and where they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from watcher.content.html.layout import Layout
from watcher.noise import phrases
from watcher.noise.dates import DATE, WEEKDAY, has_date
from watcher.noise.evidence import Evidence, is_notice_heading, links_a_document, word_count
from watcher.noise.patterns import Lazy
from watcher.noise.rules import Rules
from watcher.records import Block
from watcher.urls import origin_of, page_key

_SHORTEST_MENU = 4
_FEWEST = 3  # enough when one of them leads home
_LONGEST_MENU = 400
_LONGEST_HEADING = 50
_TOP_BLOCKS = 12
_JUMP = re.compile(r'href="([^"#]*)#[\w-]')
_HOME_PAGE = Lazy(r"https?://[^/]+/(?:index\.\w+)?")
_DAY_IN_FULL = Lazy(rf"(?={WEEKDAY}){DATE}")
_PROSE_OF_AN_ARTICLE = 1000


def label_link_runs(layout: Layout, page: Evidence, notices: set[int], rules: Rules) -> None:
    origin = origin_of(layout.url)
    _label_page_top(layout, page, notices, rules)
    for run in _runs(page, notices):
        heading = page.blocks[run.start - 1] if run.start else None
        if heading and len(heading.text) > _LONGEST_HEADING:
            heading = None
        if heading and is_notice_heading(heading):
            continue
        if heading and phrases.RELATED_HEADING.fullmatch(heading.text):
            if page.prose(0, run.start - 1) > 100:
                taken = [i for i in (run.start - 1, *run) if not links_a_document(page.blocks[i])]
                label(page, taken, "related", rules)
            continue
        if len(run) > _LONGEST_MENU:
            continue
        if len(run) < _FEWEST and sum(len(page.blocks[i].links) for i in run) < _FEWEST:
            continue
        items = [index for index in run if page.is_menu_item(index)]
        links = [link for index in items for link in page.blocks[index].links]
        size = max(len(items), len(links))
        if size < _FEWEST or len(items) < 0.6 * len(run):
            continue
        if size < _SHORTEST_MENU and not (page.precedes_title(run) and _leads_home(page, items)):
            continue
        if (rule := _rule_by_position(page, run)) and not page.are_headlines(items):
            label(page, items, rule, rules)
        _mark_menu_like(page, items, origin)


def _mark_menu_like(page: Evidence, items: list[int], origin: str) -> None:
    for index in items:
        block = page.blocks[index]
        is_internal = all(link.startswith(origin) for link in block.links)
        if is_internal and not block.chrome and not block.pinned:
            page.blocks[index] = replace(block, menu_like=True)


def _leads_home(page: Evidence, items: list[int]) -> bool:
    """A logo does too, but says nothing of the links beside it."""
    return any(
        phrases.HOME.compiled.match(block.text) or any(map(_HOME_PAGE.fullmatch, block.links))
        for block in (page.blocks[index] for index in items)
        if not block.images
    )


def _label_page_top(layout: Layout, page: Evidence, notices: set[int], rules: Rules) -> None:
    """Above the menus stand skip links, and today's date as a newspaper prints it."""
    for index, block in enumerate(page.blocks[:_TOP_BLOCKS]):
        if block.level or page.prose(0, index) > 100:
            return
        if block.chrome or index in notices:
            continue
        if not any(b.chrome == "navigation" for b in page.blocks[index + 1 : index + 4]):
            continue
        if page.is_link[index] and _only_jumps(block, layout.url):
            label(page, [index], "navigation", rules)
        elif has_date(block.text) and _DAY_IN_FULL.fullmatch(block.text):
            label(page, [index], "header", rules)


def _only_jumps(block: Block, url: str) -> bool:
    """Whether each of the block's links leads to a place on its own page."""
    jumps = _JUMP.findall(block.markup)
    is_here = all(page_key(link) == page_key(url) for link in block.links if link[:4] == "http")
    return is_here and 0 < len(jumps) == block.markup.count("href=")


def _runs(page: Evidence, notices: set[int]) -> Iterator[range]:
    """Stretches of content blocks that are links. A menu's unlinked titles do not end one."""
    start = last = -1
    for index, block in enumerate(page.blocks):
        is_free = not block.chrome and index not in notices
        if is_free and block.markup and not block.level and page.is_link[index]:
            start, last = index if start < 0 else start, index
        elif start >= 0 and not (is_free and index == last + 1 and _is_title(page, index)):
            yield range(start, last + 1)
            start = -1
    if start >= 0:
        yield range(start, last + 1)


def _is_title(page: Evidence, index: int) -> bool:
    block = page.blocks[index]
    return page.is_label(index) and not (
        is_notice_heading(block) or phrases.RELATED_HEADING.fullmatch(block.text)
    )


def _rule_by_position(page: Evidence, run: range) -> str | None:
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


def label(page: Evidence, indices: Iterable[int], rule: str, rules: Rules) -> None:
    if rules.on(rule):
        for index in indices:
            block = page.blocks[index]
            if not block.pinned and not block.chrome:
                page.blocks[index] = replace(block, chrome=rule)
