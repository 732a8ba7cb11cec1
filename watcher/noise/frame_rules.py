"""The chrome rules for the frame around a page: its menus, header, footer and sidebars."""

import re
from collections.abc import Iterable

from watcher.content.html.layout import Region
from watcher.noise import phrases
from watcher.noise.entries import ChromeRule, chrome_rule
from watcher.noise.phrases import (
    PRICE,
    has_hours,
    has_hours_or_phone,
    looks_like_notice,
    mentions_closure,
    word_count,
)
from watcher.noise.structure import LANDMARK, Hints, Markup, PageStructure, ancestors
from watcher.records import Block, BlockKind

FRAME_RULES: list[ChromeRule] = []

_LINKS_OF_A_SITE_MENU = 20
_SITE_PART = r"(?:(?:site|page|global|main|top|bottom|sub|pre|region|l|c|js|app) ?)?"
_WRAPPER = r"(?: ?(?:wrap|wrapper|container|inner|area|section|top|bottom|main|content|bar|\d+))*"


def _leading_menu(page: PageStructure, region: Region) -> Iterable[int]:
    """The menu at the start of an element that has swallowed the content after it."""
    for index in region.indices:
        if page.blocks[index].level or not page.is_menu_item(index):
            return
        yield index


@chrome_rule(
    FRAME_RULES,
    name="navigation",
    description="Menus, tables of contents, pagers and skip links.",
    example='<nav><a href="/a">{Staff → People}</a></nav>',
    markup=Markup(
        r"\b(?:(?:main|top|sub|side|left|right|mega|site|global|g)?(?:nav|menu)"
        r"(?:bar|s|list|box)?|navi|navigation|toc|table of contents|pagination|pager"
        r"|skip ?(?:links?|to)|jump ?links?|lang(?:uage)? (?:switch|select)\w*)\b",
        tags=("nav",),
        roles=("navigation", "menu", "menubar"),
    ),
    edits_are_versioned=True,
    spares_notices=True,
    has_notice_lists=True,
)
def navigation(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    density = page.link_density(region)
    holds_more = page.holds_main(region) or (page.holds_title(region) and density < 0.7)
    if holds_more or (density < 0.4 and page.length(region) > page.prose_outside(region)):
        return _leading_menu(page, region) if LANDMARK in hints else ()
    # A large menu may describe each of its entries.
    is_site_menu = (
        density < 0.5 and page.precedes_title(region.indices) and _has_many_entries(page, region)
    )
    is_linked = density >= 0.5 or is_site_menu
    if LANDMARK not in hints and (not is_linked or PRICE.search(page.text(region))):
        return ()  # a restaurant has a menu too
    if LANDMARK not in hints and page.follows_title(region) and page.in_main(region):
        return ()
    is_sure = density >= 0.4 and (LANDMARK in hints or not page.in_main(region))
    entries = [
        index
        for index in region.indices
        if not page.blocks[index].chrome
        and (is_sure or page.is_link[index] or page.is_label(index))
        and not _is_news_in_a_menu(page, index)
    ]
    if not entries or page.in_navigation(region) or phrases.INDEX_NAME.search(region.attributes):
        return entries
    if is_site_menu:
        items = page.menu_items(region)
        between = range(items[0], items[-1] + 1)
        return [i for i in between if not _is_news_in_a_menu(page, i)]
    links = [index for index in region.indices if page.is_link[index]]
    is_large = len(links) >= _LINKS_OF_A_SITE_MENU or page.is_a_tree(region)
    if is_large and len(page.menu_items(region)) >= 0.6 * len(links):
        return entries
    if page.are_headlines(links):
        return ()
    is_lone = region.tag != "li" and sum(len(page.blocks[i].links) for i in links) == 1
    if is_lone and page.is_under_title(region) and not page.outside_main(region):
        return ()  # a listed item that has a menu of actions
    return [i for i in entries if not page.is_link[i] or page.is_menu_item(i)]


def _has_many_entries(page: PageStructure, region: Region) -> bool:
    is_large = region.end - region.start >= _LINKS_OF_A_SITE_MENU
    return is_large and len(page.menu_items(region)) >= _LINKS_OF_A_SITE_MENU


def _is_news_in_a_menu(page: PageStructure, index: int) -> bool:
    block = page.blocks[index]
    if looks_like_notice(block):
        return True
    if page.is_link[index]:
        return mentions_closure(block.text) or (
            len(block.links) == 1 and block.links[0][:4] == "tel:"
        )
    text = block.text
    return bool(phrases.NOTICE_WORDS.search(text) or has_hours_or_phone(text) or PRICE.search(text))


@chrome_rule(
    FRAME_RULES,
    name="footer",
    description="The site's footer.",
    example="<footer>Made in {Leeds → York}</footer>",
    markup=Markup(
        rf"^{_SITE_PART}(?:footer|foot|colophon|copyright|pied de page){_WRAPPER}$"
        r"|\b(?:site|global) footer\b|^footer ",
        tags=("footer",),
        roles=("contentinfo",),
    ),
    edits_are_versioned=True,
    spares_notices=True,
    has_notice_lists=True,
)
def footer(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Opening hours and closures stay content: many shops give them only in the footer."""
    texts = ((index, page.blocks[index].text) for index in _footer_blocks(page, region))
    return [index for index, text in texts if not (has_hours(text) or mentions_closure(text))]


def _footer_blocks(page: PageStructure, region: Region) -> Iterable[int]:
    if page.holds_main_or_title(region) or region.start == 0:
        return ()
    if page.in_article(region) or any(a.tag == "table" for a in ancestors(region, 2)):
        return ()
    if page.outside_main(region):
        return region.indices
    if phrases.COPYRIGHT.search(page.text(region)):
        return region.indices
    is_last = page.prose(region.end, len(page.blocks)) <= page.prose(0, region.start) / 2
    if not is_last or page.recurs_in_cards(region):
        return ()
    is_a_part = page.in_main(region) or any(a.tag == "section" for a in ancestors(region, 1))
    return page.menu_items(region) if is_a_part else region.indices


@chrome_rule(
    FRAME_RULES,
    name="header",
    description="Logos, buttons, short links, the date and the temperature in the site's header.",
    example="<header><button>{Log in → Sign in}</button></header>",
    markup=Markup(
        rf"^{_SITE_PART}(?:header|masthead|top ?bar){_WRAPPER}$",
        tags=("header",),
        roles=("banner",),
    ),
    edits_are_versioned=True,
    spares_notices=True,
    has_notice_lists=True,
)
def header(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Headers carry banners and whole leading stories, so a statement in one stays content."""
    if page.in_article(region) or page.in_main(region):
        return ()
    if page.holds_main(region) or page.prose(region.start, region.end) > 1000:
        return _leading_menu(page, region)
    if page.prose(0, region.start) > 500 and not page.outside_main(region):
        return ()  # the header of some section
    blocks = list(enumerate(page.blocks_in(region), region.start))
    entries = [i for i, block in blocks if _is_button_or_entry(block) and page.is_menu_item(i)]
    decoration = [i for i, block in blocks if _is_decoration(block)]
    return decoration if page.are_headlines(entries) else decoration + entries


def _is_decoration(block: Block) -> bool:
    """A picture with no words, or the temperature outside."""
    text = block.text
    if "°" not in text or block.level or word_count(text) > 4:
        return not text
    return bool(re.search(r"\d ?°(?: ?[CF]\b|$)", text)) and not phrases.NOTICE_WORDS.search(text)


def _is_button_or_entry(block: Block) -> bool:
    """A longer link that stands alone in a header is a banner."""
    if not block.text or block.chrome or block.level or "banner" in block.slot:
        return False
    if phrases.NOTICE_WORDS.search(block.text):
        return False
    if block.kind is BlockKind.ITEM or len(block.links) > 1 or block.images:
        return True
    return word_count(block.text) <= 3 and not re.search(r"\d", block.text)


@chrome_rule(
    FRAME_RULES,
    name="sidebar",
    description="Lists of short links in a sidebar.",
    example='<aside><a href="/a">Art</a><br><a href="/b">Law</a><br>'
    '<a href="/c">{Maths → Music}</a></aside>',
    markup=Markup(
        r"side ?bar|\b(?:aside|left ?col(?:umn)?|right ?col(?:umn)?|rail|widget area)\b",
        tags=("aside",),
        roles=("complementary",),
    ),
    edits_are_versioned=True,
    spares_notices=True,
    has_notice_lists=True,
)
def sidebar(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Opening hours, downloads and notices live in sidebars too; only its menus are chrome."""
    if page.holds_main_or_title(region) or page.in_article(region):
        return ()
    if LANDMARK not in hints and page.prose(region.start, region.end) > page.prose_outside(region):
        return ()  # a layout that has a sidebar
    parent = region.parent
    if parent and page.link_density(parent) >= 0.7 and page.in_navigation(parent):
        return ()  # a part of a menu, judged with that menu
    links = [i for i in region.indices if page.is_link[i] and not page.blocks[i].chrome]
    items = [index for index in links if page.is_menu_item(index)]
    if len(items) < 3 or len(items) < 0.6 * len(links) or not page.prose_outside(region):
        return ()
    words = sum(word_count(re.sub(r"\d", "", page.blocks[index].text)) for index in items)
    if words >= 3 * sum(max(len(page.blocks[index].links), 1) for index in items):
        return ()  # headlines, not labels
    return [i for i in items if not phrases.NOTICE_WORDS.search(page.blocks[i].text)]
