"""Reads a source into a Document, and labels its chrome and its hidden blocks.

An element's name is only a hint. Each rule then looks at what the element holds, and says which
of its blocks are chrome. In doubt, a block stays content.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from watcher.content.formats import extract
from watcher.content.html.inline import attributes_of
from watcher.content.html.layout import IGNORE_SELECTOR, OnParse, Region
from watcher.content.patterns import caseless
from watcher.noise.entries import ChromeRule
from watcher.noise.frame_edges import frame_around
from watcher.noise.main_pictures import main_pictures
from watcher.noise.main_text import find_main_text
from watcher.noise.phrases import is_notice_heading, looks_like_notice, word_count
from watcher.noise.rules import CHROME_RULES, Rules
from watcher.noise.structure import HIDDEN, NOTICE, HintReader, Hints, PageStructure, ancestors
from watcher.noise.teasers import find_cards, label_teasers
from watcher.noise.unnamed_chrome import label_unnamed
from watcher.records import Document, Source

_HINT_READER = HintReader({rule.name: rule.markup for rule in CHROME_RULES})
_WITH_NOTICE_LISTS = frozenset(rule.name for rule in CHROME_RULES if rule.has_notice_lists)

_SHORTEST_SITE_MENU = 5
_ONE_AT_A_TIME = r"accordion|carousel|slide|swiper|rotat|testimonial|faq"
_PANEL = caseless(
    rf"{_ONE_AT_A_TIME}|collaps|drop-?down|tooltip|spinner|load(?:er|ing)|until-found"
    r"|error|invalid|validat|hint"
    r"|aria-labelledby|(?<![a-z])(?:tab(?:s|pane|panel|content)?|pane)(?![a-z])"
)
_SET_OF_PANELS = caseless(
    rf"{_ONE_AT_A_TIME}|(?<![a-z])(?:tabs|tabbed|tab-content|panels)(?![a-z])"
)
_TARGET = re.compile(r'(?:(?:href|target)="#|aria-controls=")([^"]+)"')


def read_document(source: Source, rules: Rules, on_parse: OnParse | None = None) -> Document:
    """Raises UnreadableError when the source is past a limit."""
    layout = extract(source, rules.selectors, on_parse)
    if layout.regions:
        page = PageStructure(layout, _HINT_READER, rules.active)
        if main := _label_chrome(page, rules):
            layout.fields = replace(layout.fields, main_text=(main.start, main.stop))
        _mark_hidden(page)
        if pictures := main_pictures(layout):
            layout.fields = replace(layout.fields, embeds=(*layout.fields.embeds, *pictures))
    if embeds := layout.fields.embeds:
        ignored = {url for b in layout.blocks if b.chrome == IGNORE_SELECTOR for url in b.images}
        wanted = tuple(each for each in embeds if each.url not in ignored)
        layout.fields = replace(layout.fields, embeds=wanted)
    return layout.document()


def _label_chrome(page: PageStructure, rules: Rules) -> range | None:
    """Returns the blocks of the main text, if the page has one."""
    notices = _notice_blocks(page)
    # Inner elements first: the most specific rule gets to name a block.
    for region, hints in reversed(page.hinted):
        for rule in _rules_for(hints):
            if rules.on(rule.name):
                spared = notices if rule.spares_notices else ()
                taken = (i for i in rule.test(page, region, hints) if i not in spared)
                page.label(taken, rule.name)
    label_unnamed(page, notices)
    cards = find_cards(page)
    main = find_main_text(page, {index for card in cards for index in card})
    if main is None:
        return page.main_element()
    label_teasers(page, main, cards, notices)
    for name, indices in frame_around(page, main):
        page.label((index for index in indices if index not in notices), name)
    return main.indices


@lru_cache(maxsize=256)
def _rules_for(hints: Hints) -> list[ChromeRule]:
    return [rule for rule in CHROME_RULES if rule.name in hints]


def _notice_blocks(page: PageStructure) -> set[int]:
    """The blocks of alert bars, tickers and notice lists, wherever those sit."""
    found: set[int] = set()
    for region, hints in page.hinted:
        if NOTICE in hints and not page.holds_main_or_title(region):
            is_menu_entry = region.tag == "li" or _is_navigation(page, region, hints)
            if not is_menu_entry and not _wraps_the_menu(page, region):
                found.update(region.indices)
        if region.end - region.start > 1 and not hints.isdisjoint(_WITH_NOTICE_LISTS):
            found.update(_under_notice_headings(page, region, hints))
    return found


def _wraps_the_menu(page: PageStructure, region: Region) -> bool:
    """A header may be named for the announcement that it has room for."""
    navs = (r for r, _ in page.hinted if r.tag == "nav" and r.start in region.indices)
    return region.end - region.start > _SHORTEST_SITE_MENU and any(
        len(items := page.menu_items(nav)) >= _SHORTEST_SITE_MENU and not page.are_headlines(items)
        for nav in navs
    )


def _under_notice_headings(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Menus and footers have a column headed "News" too, but its links are mere labels."""
    inside = False
    for index in region.indices:
        block = page.blocks[index]
        if block.level or (not page.is_link[index] and page.is_label(index)):
            inside = is_notice_heading(block)
        elif inside:
            has_columns = "footer" in hints or _is_navigation(page, region, hints)
            if not has_columns or word_count(block.text) >= 4 or looks_like_notice(block):
                yield index


def _is_navigation(page: PageStructure, region: Region, hints: Hints) -> bool:
    return "navigation" in hints and page.in_navigation(region)


def _mark_hidden(page: PageStructure) -> None:
    """Marks the blocks of hidden elements: `folded` in a panel that opens, else `hidden`."""
    regions = [
        region
        for region, hints in page.hinted
        if HIDDEN in hints
        # A page that is hidden whole is waiting for its scripts.
        and not page.holds_main_or_title(region)
        and not all(block.chrome for block in page.blocks_in(region))
    ]
    if not regions:
        return
    targets = {name for block in page.blocks for name in _TARGET.findall(block.markup)}
    for region in regions:
        is_panel = _is_panel(region, targets) or _is_step_of_a_form(page, region)
        for index in region.indices:
            block = page.blocks[index]
            if is_panel:
                page.blocks[index] = replace(block, folded=True)
            else:
                page.blocks[index] = replace(block, hidden=block.text)


def _is_step_of_a_form(page: PageStructure, region: Region) -> bool:
    """A lone "Sold out" by a button is not a step. Nor is a part of a page that is all one form."""
    form = next((around for around in ancestors(region) if around.tag == "form"), None)
    if form is None or region.end - region.start < 3:
        return False
    return not (page.holds_main_or_title(form) or page.has_most_words(form))


def _is_panel(region: Region, targets: set[str]) -> bool:
    """Whether a visitor can bring it up: its name says so, or a control leads to it."""
    return bool(
        _PANEL.search(region.attributes)
        or (region.parent and region.tag != "p" and _SET_OF_PANELS.search(region.parent.attributes))
        or attributes_of(region.attributes).get("id") in targets
    )
