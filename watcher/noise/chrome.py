"""Labels the parts of a page that are not what it is about.

An element's name only raises the question. Each rule then wants evidence from what the element
holds, and says which of its blocks it takes: doubt leaves a block content.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from watcher.content.document import Block, BlockKind
from watcher.content.layout import Layout, Region
from watcher.noise import phrases
from watcher.noise.evidence import (
    PRICE,
    Evidence,
    ancestors,
    is_notice_heading,
    links_a_document,
    looks_like_notice,
    word_count,
)
from watcher.noise.link_runs import label_link_runs
from watcher.noise.rules import Rules
from watcher.noise.signs import FOLDED, LANDMARK, NOTICE, signs_of

_IDENTIFIER = re.compile(r"(?=.*[a-zA-Z])(?=.*[\d_])[\w.:+/=-]{5,}")

Signs = frozenset[str]
Judge = Callable[[Evidence, Region, Signs], Iterable[int]]


def label_chrome(layout: Layout, rules: Rules) -> None:
    page = Evidence(layout)
    notices = _notice_blocks(page)
    # Inner elements first: the most specific rule gets to name a block.
    for region, signs in reversed(page.signed):
        for rule, judge in _judges_for(signs):
            if not rules.on(rule):
                continue
            for index in judge(page, region, signs):
                block = page.blocks[index]
                spared = index in notices and rule in _YIELD_TO_NOTICES
                if not (block.chrome or block.pinned or spared):
                    block.chrome = rule
    label_link_runs(layout, page, notices, rules)


@lru_cache(maxsize=256)
def _judges_for(signs: Signs) -> list[tuple[str, Judge]]:
    return [(rule, judge) for rule, judge in _JUDGES.items() if rule in signs]


def _notice_blocks(page: Evidence) -> set[int]:
    """The blocks of alert bars, tickers and notice lists, wherever those sit."""
    found: set[int] = set()
    for region, signs in page.signed:
        if NOTICE in signs and not page.holds_main(region) and not page.holds_title(region):
            is_menu_entry = region.tag == "li" or "navigation" in signs
            if not is_menu_entry:
                found.update(_all(region))
    for region, signs in page.signed:
        if not signs.isdisjoint(_BOXES):
            found.update(_under_notice_headings(page, region, signs))
    return found


def _under_notice_headings(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Menus and footers have a column headed "News" too, but its links are mere labels."""
    fewest_words = 1 if signs.isdisjoint(("navigation", "footer")) else 4
    inside = False
    for index in _all(region):
        block = page.blocks[index]
        if block.level or (not page.is_link[index] and page.is_label(index)):
            inside = is_notice_heading(block)
        elif inside and (word_count(block.text) >= fewest_words or looks_like_notice(block)):
            yield index


def _all(region: Region) -> range:
    return range(region.start, region.end)


def _is_the_page(page: Evidence, region: Region) -> bool:
    """Guards against a class on a wrapper, and against an element that was never closed."""
    return page.holds_main(region) or page.holds_title(region) or not page.prose_outside(region)


def _is_the_subject(page: Evidence, region: Region) -> bool:
    """As `_is_the_page`, or it has most of the page's words and sits where content does."""
    if _is_the_page(page, region):
        return True

    return page.has_most_words(region) and page.follows_title(region)


def _menu_items(page: Evidence, region: Region) -> list[int]:
    return [index for index in _all(region) if page.is_menu_item(index)]


def _leading_menu(page: Evidence, region: Region) -> Iterable[int]:
    """The menu at the start of an element that has swallowed the content after it."""
    for index in _all(region):
        if page.blocks[index].level or not page.is_menu_item(index):
            return
        yield index


def _navigation(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    density = page.link_density(region)
    holds_more = page.holds_main(region) or (page.holds_title(region) and density < 0.7)
    if holds_more or (density < 0.4 and page.length(region) > page.prose_outside(region)):
        return _leading_menu(page, region) if LANDMARK in signs else ()
    if LANDMARK not in signs and (density < 0.5 or PRICE.search(page.text(region))):
        return ()  # a restaurant has a menu too
    if LANDMARK not in signs and page.follows_title(region) and page.in_main(region):
        return ()
    is_sure = density >= 0.4 and (LANDMARK in signs or not page.in_main(region))
    return [
        index
        for index in _all(region)
        if not page.blocks[index].chrome
        and (is_sure or page.is_link[index] or page.is_label(index))
        and not looks_like_notice(page.blocks[index])
        and (page.is_link[index] or not phrases.NOTICE_WORDS.search(page.blocks[index].text))
    ]


def _breadcrumb(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.length(region) > 400 or page.holds_main(region):
        return ()
    return [index for index in _all(region) if not page.blocks[index].level]


def _header(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Headers carry banners and whole leading stories, so a statement in one stays content."""
    if page.in_article(region) or page.in_main(region):
        return ()
    if page.holds_main(region) or page.prose(region.start, region.end) > 1000:
        return _leading_menu(page, region)
    if page.prose(0, region.start) > 500 and not page.outside_main(region):
        return ()  # the header of some section
    return [
        index
        for index in _all(region)
        if not page.blocks[index].text
        or (
            page.is_menu_item(index)
            and _is_button_or_entry(page.blocks[index])
            and not phrases.NOTICE_WORDS.search(page.blocks[index].text)
        )
    ]


def _is_button_or_entry(block: Block) -> bool:
    """A longer link that stands alone in a header is a banner."""
    if "banner" in block.slot:
        return False
    if block.kind is BlockKind.ITEM or len(block.links) > 1 or block.images:
        return not block.level
    return not block.level and word_count(block.text) <= 3 and not re.search(r"\d", block.text)


def _footer(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.holds_main(region) or page.holds_title(region) or region.start == 0:
        return ()
    if page.in_article(region) or any(a.tag == "table" for a in ancestors(region, 2)):
        return ()
    if page.outside_main(region):
        return _all(region)
    is_last = page.prose(region.end, len(page.blocks)) <= page.prose(0, region.start) / 2
    is_a_part = page.in_main(region) or any(a.tag == "section" for a in ancestors(region, 1))
    if is_a_part and not phrases.COPYRIGHT.search(page.text(region)):
        return _menu_items(page, region) if is_last else ()
    return _all(region) if is_last or phrases.COPYRIGHT.search(page.text(region)) else ()


def _sidebar(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Opening hours, downloads and notices live in sidebars too; only its menus are chrome."""
    if page.holds_main(region) or page.holds_title(region) or page.in_article(region):
        return ()
    if LANDMARK not in signs and page.prose(region.start, region.end) > page.prose_outside(region):
        return ()  # a layout that has a sidebar
    links = [i for i in _all(region) if page.is_link[i] and not page.blocks[i].chrome]
    items = [index for index in links if page.is_menu_item(index)]
    if len(items) < 3 or len(items) < 0.6 * len(links) or not page.prose_outside(region):
        return ()
    words = sum(word_count(page.blocks[index].text) for index in items)
    if words >= 3 * sum(max(len(page.blocks[index].links), 1) for index in items):
        return ()  # headlines, not labels
    return [i for i in items if not phrases.NOTICE_WORDS.search(page.blocks[i].text)]


def _cookie_banner(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """A banner asks; a cookie policy, or a recipe, only tells."""
    if _is_the_page(page, region) or region.tag in ("table", "tr", "tbody"):
        return ()
    text = page.text(region)
    if not phrases.COOKIES.search(f"{text} {region.attributes}"):
        return ()
    is_named_a_box = phrases.BANNER_NAME.search(region.attributes) is not None
    asks = any(
        page.is_link[index] and phrases.CONSENT.search(page.blocks[index].text)
        for index in _all(region)
    )
    if page.in_main(region) or phrases.COOKIES.search(page.title_text()):
        return _all(region) if is_named_a_box and asks else ()
    return _all(region) if is_named_a_box or asks or page.outside_main(region) else ()


def _share_bar(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Share prices and social care are content; a share bar names or links to a network."""
    if page.length(region) > 400 or _is_the_page(page, region):
        return ()
    blocks = page.blocks[region.start : region.end]
    if not any(phrases.SHARING.search(" ".join((b.text, *b.links))) for b in blocks):
        return ()
    return [i for i in _all(region) if page.is_link[i] or word_count(page.blocks[i].text) <= 3]


def _advert(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.length(region) > 400 or _is_the_subject(page, region):
        return ()
    if phrases.NOTICE_WORDS.search(page.text(region)):
        return ()
    is_own_offer = not phrases.ADVERT_NAME.search(region.attributes)
    is_above_content = page.precedes_title(_all(region)) and not page.in_main(region)
    if is_own_offer and not (page.outside_main(region) or is_above_content):
        return ()
    # On a page of classified ads, the ads are the content.
    return () if page.has_many_like(region) else _all(region)


def _comments(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if _is_the_page(page, region) or (page.follows_title(region) and page.has_most_words(region)):
        return ()
    if region.tag in ("p", "td", "tr", "dd", "pre"):
        return ()
    ends = page.blocks[region.start : region.start + 1] + page.blocks[region.end : region.end + 1]
    is_a_chapter = len(ends) == 2 and ends[0].level >= ends[1].level > 0
    if is_a_chapter and "class=" not in region.attributes and not page.has_form(region):
        return ()  # of a manual, with its heading for an id
    opening = " ".join(b.text for b in page.blocks[region.start : region.end][:2])
    return () if phrases.CONSULTATION.search(opening) else _all(region)


def _related(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Related documents are news, and so is the plan marked "popular"."""
    if _is_the_subject(page, region) or page.follows_title(region):
        return ()
    blocks = page.blocks[region.start : region.end]
    links = sum(bool(block.links) for block in blocks)
    is_a_plan = links < 2 and PRICE.search(page.text(region))
    if not links or is_a_plan or (links < 2 and page.link_density(region) < 0.3):
        return ()
    if page.link_density(region) < 0.15:
        return ()
    return [index for index in _all(region) if not links_a_document(page.blocks[index])]


def _tag_cloud(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    return _all(region) if page.link_density(region) > 0.5 and page.prose_outside(region) else ()


def _weather(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Not a weather warning, nor the forecast on a page about the weather."""
    text = page.text(region)
    if len(text) > 200 or NOTICE in signs or _is_the_page(page, region):
        return ()
    if phrases.NOTICE_WORDS.search(text) or phrases.WEATHER.search(page.title_text()):
        return ()
    return _all(region) if word_count(text) <= 4 or re.search(r"\d\s?[°º℃℉]", text) else ()


def _form_furniture(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.length(region) > 500 or _is_the_subject(page, region):
        return ()
    if not page.has_form(region) and not phrases.TRAP_NAME.search(region.attributes):
        return ()
    return [
        index
        for index in _all(region)
        if not looks_like_notice(page.blocks[index])
        and not phrases.NOTICE_WORDS.search(page.blocks[index].text)
        and not PRICE.search(page.blocks[index].text)
    ]


def _hidden(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """What a tab or an accordion hides is content, so only a lone scrap qualifies."""
    if region.end - region.start > 1 or FOLDED in signs:
        return ()
    if any(FOLDED in signs_of(a.tag, a.attributes) for a in ancestors(region, 2)):
        return ()
    text = page.blocks[region.start].text
    return _all(region) if _IDENTIFIER.fullmatch(text) else ()


_JUDGES: dict[str, Judge] = {
    "cookie-banner": _cookie_banner,
    "breadcrumb": _breadcrumb,
    "share-bar": _share_bar,
    "tag-cloud": _tag_cloud,
    "weather": _weather,
    "comments": _comments,
    "related": _related,
    "advert": _advert,
    "form-furniture": _form_furniture,
    "hidden": _hidden,
    "navigation": _navigation,
    "footer": _footer,
    "header": _header,
    "sidebar": _sidebar,
}
_BOXES = frozenset(("navigation", "footer", "header", "sidebar", "related"))
_YIELD_TO_NOTICES = _BOXES | {"advert", "weather", "hidden"}
