"""Judges the frame around a page: its menus, header, footer and sidebars."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain

from watcher.content.html.layout import Region
from watcher.noise import phrases
from watcher.noise.evidence import (
    PRICE,
    Evidence,
    ancestors,
    looks_like_notice,
    word_count,
)
from watcher.noise.notices import calls_off, has_hours, has_hours_or_phone
from watcher.noise.signs import LANDMARK, Signs, signs_of
from watcher.records import Block, BlockKind

_LINKS_OF_A_SITE_MENU = 20


def in_landmark(region: Region) -> bool:
    """Whether it is, or is in, what the page itself declares to be navigation."""
    around = (signs_of(a.tag, a.attributes) for a in chain([region], ancestors(region)))
    return any(LANDMARK in signs and "navigation" in signs for signs in around)


def _leading_menu(page: Evidence, region: Region) -> Iterable[int]:
    """The menu at the start of an element that has swallowed the content after it."""
    for index in region.indices:
        if page.blocks[index].level or not page.is_menu_item(index):
            return
        yield index


def navigation(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    density = page.link_density(region)
    holds_more = page.holds_main(region) or (page.holds_title(region) and density < 0.7)
    if holds_more or (density < 0.4 and page.length(region) > page.prose_outside(region)):
        return _leading_menu(page, region) if LANDMARK in signs else ()
    if LANDMARK not in signs and (density < 0.5 or PRICE.search(page.text(region))):
        return ()  # a restaurant has a menu too
    if LANDMARK not in signs and page.follows_title(region) and page.in_main(region):
        return ()
    is_sure = density >= 0.4 and (LANDMARK in signs or not page.in_main(region))
    entries = [
        index
        for index in region.indices
        if not page.blocks[index].chrome
        and (is_sure or page.is_link[index] or page.is_label(index))
        and not _is_news_in_a_menu(page, index)
    ]
    if not entries or in_landmark(region) or phrases.INDEX_NAME.search(region.attributes):
        return entries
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


def _is_news_in_a_menu(page: Evidence, index: int) -> bool:
    block = page.blocks[index]
    if looks_like_notice(block):
        return True
    if page.is_link[index]:
        return calls_off(block.text) or (len(block.links) == 1 and block.links[0][:4] == "tel:")
    text = block.text
    return bool(phrases.NOTICE_WORDS.search(text) or has_hours_or_phone(text) or PRICE.search(text))


def breadcrumb(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.length(region) > 400 or page.holds_main(region):
        return ()
    return [index for index in region.indices if not page.blocks[index].level]


def header(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Headers carry banners and whole leading stories, so a statement in one stays content."""
    if page.in_article(region) or page.in_main(region):
        return ()
    if page.holds_main(region) or page.prose(region.start, region.end) > 1000:
        return _leading_menu(page, region)
    if page.prose(0, region.start) > 500 and not page.outside_main(region):
        return ()  # the header of some section
    entries = [
        index
        for index in region.indices
        if page.blocks[index].text
        and not page.blocks[index].chrome
        and page.is_menu_item(index)
        and _is_button_or_entry(page.blocks[index])
        and not phrases.NOTICE_WORDS.search(page.blocks[index].text)
    ]
    trim = [index for index in region.indices if _is_trim(page.blocks[index])]
    return trim if page.are_headlines(entries) else trim + entries


def _is_trim(block: Block) -> bool:
    """A picture with no words, or the temperature outside."""
    text = block.text
    if "°" not in text or block.level or word_count(text) > 4:
        return not text
    return bool(re.search(r"\d ?°(?: ?[CF]\b|$)", text)) and not phrases.NOTICE_WORDS.search(text)


def _is_button_or_entry(block: Block) -> bool:
    """A longer link that stands alone in a header is a banner."""
    if "banner" in block.slot:
        return False
    if block.kind is BlockKind.ITEM or len(block.links) > 1 or block.images:
        return not block.level
    return not block.level and word_count(block.text) <= 3 and not re.search(r"\d", block.text)


def footer(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Many a shop gives its opening hours nowhere else."""
    texts = ((index, page.blocks[index].text) for index in _footer_blocks(page, region))
    return [index for index, text in texts if not (has_hours(text) or calls_off(text))]


def _footer_blocks(page: Evidence, region: Region) -> Iterable[int]:
    if page.holds_main(region) or page.holds_title(region) or region.start == 0:
        return ()
    if page.in_article(region) or any(a.tag == "table" for a in ancestors(region, 2)):
        return ()
    if page.outside_main(region):
        return region.indices
    if page.recurs_in_cards(region) and not phrases.COPYRIGHT.search(page.text(region)):
        return ()
    is_last = page.prose(region.end, len(page.blocks)) <= page.prose(0, region.start) / 2
    is_a_part = page.in_main(region) or any(a.tag == "section" for a in ancestors(region, 1))
    if is_a_part and not phrases.COPYRIGHT.search(page.text(region)):
        return page.menu_items(region) if is_last else ()
    return region.indices if is_last or phrases.COPYRIGHT.search(page.text(region)) else ()


def sidebar(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Opening hours, downloads and notices live in sidebars too; only its menus are chrome."""
    if page.holds_main(region) or page.holds_title(region) or page.in_article(region):
        return ()
    if LANDMARK not in signs and page.prose(region.start, region.end) > page.prose_outside(region):
        return ()  # a layout that has a sidebar
    parent = region.parent
    if parent and page.link_density(parent) >= 0.7 and in_landmark(parent):
        return ()  # a part of a menu, judged with that menu
    links = [i for i in region.indices if page.is_link[i] and not page.blocks[i].chrome]
    items = [index for index in links if page.is_menu_item(index)]
    if len(items) < 3 or len(items) < 0.6 * len(links) or not page.prose_outside(region):
        return ()
    words = sum(word_count(re.sub(r"\d", "", page.blocks[index].text)) for index in items)
    if words >= 3 * sum(max(len(page.blocks[index].links), 1) for index in items):
        return ()  # headlines, not labels
    return [i for i in items if not phrases.NOTICE_WORDS.search(page.blocks[i].text)]
