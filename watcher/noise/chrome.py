"""Labels the parts of a page that are not what it is about.

An element's name only raises the question. Each rule then wants evidence from what the element
holds, and says which of its blocks it takes: doubt leaves a block content.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache

from msgspec.structs import replace

from watcher.content.html.layout import Layout, Region
from watcher.noise import frame, widgets
from watcher.noise.boxes import headed_boxes
from watcher.noise.evidence import (
    Evidence,
    is_notice_heading,
    looks_like_notice,
    word_count,
)
from watcher.noise.link_runs import label, label_link_runs
from watcher.noise.panels import mark_hidden
from watcher.noise.rules import Rules
from watcher.noise.signs import NOTICE, Signs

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
                    page.blocks[index] = replace(block, chrome=rule)
    label(page, (i for i in headed_boxes(layout, page) if i not in notices), "related", rules)
    label_link_runs(layout, page, notices, rules)
    mark_hidden(page)


@lru_cache(maxsize=256)
def _judges_for(signs: Signs) -> list[tuple[str, Judge]]:
    return [(rule, judge) for rule, judge in _JUDGES.items() if rule in signs]


def _notice_blocks(page: Evidence) -> set[int]:
    """The blocks of alert bars, tickers and notice lists, wherever those sit."""
    found: set[int] = set()
    for region, signs in page.signed:
        if NOTICE in signs and not page.holds_main(region) and not page.holds_title(region):
            is_menu_entry = region.tag == "li" or (
                "navigation" in signs and frame.in_landmark(region)
            )
            if not is_menu_entry:
                found.update(region.indices)
    for region, signs in page.signed:
        if region.end - region.start > 1 and not signs.isdisjoint(_BOXES):
            found.update(_under_notice_headings(page, region, signs))
    return found


def _under_notice_headings(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Menus and footers have a column headed "News" too, but its links are mere labels."""
    inside = False
    for index in region.indices:
        block = page.blocks[index]
        if block.level or (not page.is_link[index] and page.is_label(index)):
            inside = is_notice_heading(block)
        elif inside:
            has_columns = "footer" in signs or ("navigation" in signs and frame.in_landmark(region))
            if not has_columns or word_count(block.text) >= 4 or looks_like_notice(block):
                yield index


_JUDGES: dict[str, Judge] = {
    "cookie-banner": widgets.cookie_banner,
    "breadcrumb": frame.breadcrumb,
    "share-bar": widgets.share_bar,
    "tag-cloud": widgets.tag_cloud,
    "weather": widgets.weather,
    "timer": widgets.timer,
    "comments": widgets.comments,
    "related": widgets.related,
    "advert": widgets.advert,
    "form-furniture": widgets.form_furniture,
    "hidden": widgets.hidden,
    "navigation": frame.navigation,
    "footer": frame.footer,
    "header": frame.header,
    "sidebar": frame.sidebar,
}
_BOXES = frozenset(("navigation", "footer", "header", "sidebar", "related"))
_YIELD_TO_NOTICES = _BOXES | {"advert", "weather", "hidden"}
