"""Finds chrome that its markup does not name, from runs of links and where they stand."""

from __future__ import annotations

from collections.abc import Iterator

from watcher.content.layout import Layout
from watcher.noise import phrases
from watcher.noise.evidence import Evidence, word_count
from watcher.noise.rules import Rules
from watcher.urls import origin_of

_SHORTEST_MENU = 4
_PROSE_OF_AN_ARTICLE = 1000


def label_link_runs(layout: Layout, page: Evidence, notices: set[int], rules: Rules) -> None:
    origin = origin_of(layout.url)
    for run in _runs(page, notices):
        heading = page.blocks[run.start - 1] if run.start else None
        if heading and phrases.NOTICE_HEADING.fullmatch(heading.text):
            continue
        if heading and phrases.RELATED_HEADING.fullmatch(heading.text):
            if page.prose(0, run.start - 1) > 100:
                taken = [i for i in (run.start - 1, *run) if not page.links_a_document(i)]
                _label(page, taken, "related", rules)
            continue
        items = [index for index in run if page.is_menu_item(index)]
        links = [link for index in items for link in page.blocks[index].links]
        if max(len(items), len(links)) < _SHORTEST_MENU or len(items) < 0.6 * len(run):
            continue
        if rule := _rule_by_position(page, run):
            _label(page, items, rule, rules)
        for block in (page.blocks[index] for index in items):
            is_internal = all(link.startswith(origin) for link in block.links)
            block.menu_like = is_internal and not block.chrome and not block.pinned


def _runs(page: Evidence, notices: set[int]) -> Iterator[range]:
    """Stretches of content blocks that are links. A menu's unlinked titles do not end one."""
    start = last = -1
    for index, block in enumerate(page.blocks):
        is_free = not block.chrome and index not in notices
        if is_free and block.markup and not block.level and page.is_link(index):
            start, last = index if start < 0 else start, index
        elif start >= 0 and not (is_free and index == last + 1 and _is_title(page, index)):
            yield range(start, last + 1)
            start = -1
    if start >= 0:
        yield range(start, last + 1)


def _is_title(page: Evidence, index: int) -> bool:
    text = page.blocks[index].text
    return page.is_label(index) and not (
        phrases.NOTICE_HEADING.fullmatch(text) or phrases.RELATED_HEADING.fullmatch(text)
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


def _label(page: Evidence, indices: list[int], rule: str, rules: Rules) -> None:
    if rules.on(rule):
        for block in (page.blocks[index] for index in indices):
            if not block.pinned and not block.chrome:
                block.chrome = rule
