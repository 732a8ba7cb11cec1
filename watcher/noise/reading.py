"""From what was fetched to a Document with its chrome labelled.

An element's name is only a hint. Each rule then wants evidence from what the element holds, and
says which of its blocks it takes: doubt leaves a block content.
"""

from collections.abc import Iterable
from functools import lru_cache

from watcher.content.formats import extract
from watcher.content.html.layout import Layout, Region
from watcher.noise.catalogue import CHROME_RULES
from watcher.noise.element_hints import NOTICE, HintReader, Hints
from watcher.noise.entries import ChromeRule
from watcher.noise.panels import mark_hidden
from watcher.noise.phrases import is_notice_heading, looks_like_notice, word_count
from watcher.noise.rules import Rules
from watcher.noise.structure import PageStructure
from watcher.noise.unnamed_chrome import label, label_unnamed
from watcher.records import Document, Source

_HINT_READER = HintReader({rule.name: rule.markup for rule in CHROME_RULES})
_WITH_NOTICE_LISTS = frozenset(rule.name for rule in CHROME_RULES if rule.has_notice_lists)


def read_document(source: Source, rules: Rules) -> Document:
    """Raises UnreadableError when the source is past a limit."""
    layout = extract(source, rules.selectors)
    if layout.regions:
        _label_chrome(layout, rules)
    return layout.document()


def _label_chrome(layout: Layout, rules: Rules) -> None:
    page = PageStructure(layout, _HINT_READER)
    notices = _notice_blocks(page)
    # Inner elements first: the most specific rule gets to name a block.
    for region, hints in reversed(page.hinted):
        for rule in _rules_for(hints):
            if rules.on(rule.name):
                spared = notices if rule.spares_notices else ()
                taken = (i for i in rule.test(page, region, hints) if i not in spared)
                label(page, taken, rule.name, rules)
    label_unnamed(layout, page, notices, rules)
    mark_hidden(page)


@lru_cache(maxsize=256)
def _rules_for(hints: Hints) -> list[ChromeRule]:
    return [rule for rule in CHROME_RULES if rule.name in hints]


def _notice_blocks(page: PageStructure) -> set[int]:
    """The blocks of alert bars, tickers and notice lists, wherever those sit."""
    found: set[int] = set()
    for region, hints in page.hinted:
        if NOTICE in hints and not page.holds_main(region) and not page.holds_title(region):
            is_menu_entry = region.tag == "li" or (
                "navigation" in hints and page.in_navigation(region)
            )
            if not is_menu_entry:
                found.update(region.indices)
    for region, hints in page.hinted:
        if region.end - region.start > 1 and not hints.isdisjoint(_WITH_NOTICE_LISTS):
            found.update(_under_notice_headings(page, region, hints))
    return found


def _under_notice_headings(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Menus and footers have a column headed "News" too, but its links are mere labels."""
    inside = False
    for index in region.indices:
        block = page.blocks[index]
        if block.level or (not page.is_link[index] and page.is_label(index)):
            inside = is_notice_heading(block)
        elif inside:
            has_columns = "footer" in hints or (
                "navigation" in hints and page.in_navigation(region)
            )
            if not has_columns or word_count(block.text) >= 4 or looks_like_notice(block):
                yield index
