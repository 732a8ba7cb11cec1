"""Judges the boxes that sites add to a page: banners, adverts, comments and the like."""

from __future__ import annotations

import re
from collections.abc import Iterable

from msgspec.structs import replace

from watcher.content.html.layout import Region
from watcher.noise import phrases
from watcher.noise.evidence import (
    PRICE,
    Evidence,
    ancestors,
    links_a_document,
    looks_like_notice,
    word_count,
)
from watcher.noise.notices import names_a_paper
from watcher.noise.signs import FOLDED, NOTICE, Signs, signs_of

DAYS_DIAL = "countdown days"
"""The slot of the block that holds a countdown's days."""

_IDENTIFIER = re.compile(r"(?=.*[a-zA-Z])(?=.*[\d_])[\w.:+/=-]{5,}")


def cookie_banner(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """A banner asks; a cookie policy, or a recipe, only tells."""
    if page.is_the_page(region) or region.tag in ("table", "tr", "tbody"):
        return ()
    text = page.text(region)
    if not phrases.COOKIES.search(f"{text} {region.attributes}"):
        return ()
    is_named_a_box = phrases.BANNER_NAME.search(region.attributes) is not None
    asks = any(
        page.is_link[index] and phrases.CONSENT.search(page.blocks[index].text)
        for index in region.indices
    )
    if page.in_main(region) or phrases.COOKIES.search(page.title_text()):
        return region.indices if is_named_a_box and asks else ()
    is_banner = is_named_a_box or asks or page.outside_main(region) or _is_aside_note(page, region)
    return region.indices if is_banner else ()


def _is_aside_note(page: Evidence, region: Region) -> bool:
    """A line on the site's use of cookies, at the edge of a page that is about something else."""
    blocks = page.blocks
    if page.length(region) > 400 or phrases.POLICY.search(page.title_text()):
        return False
    if any(block.level for block in blocks[max(region.start - 1, 0) : region.end]):
        return False
    is_at_edge = min(page.prose(0, region.start), page.prose(region.end, len(blocks))) < 100
    return is_at_edge and phrases.USES_COOKIES.search(page.text(region)) is not None


def share_bar(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Share prices and social care are content; a share bar names or links to a network."""
    if page.length(region) > 400 or page.is_the_page(region):
        return ()
    blocks = page.blocks[region.start : region.end]
    if not any(phrases.SHARING.search(" ".join((b.text, *b.links))) for b in blocks):
        return _plain_labels(page, region) if phrases.SHARE_NAME.search(region.attributes) else ()
    return [i for i in region.indices if page.is_link[i] or word_count(page.blocks[i].text) <= 3]


def advert(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.length(region) > 400 or page.is_the_subject(region):
        return ()
    text = page.text(region)
    if _states_something(text) or phrases.JOB.search(f"{text} {region.attributes}"):
        return ()
    is_own_offer = not phrases.ADVERT_NAME.search(region.attributes)
    is_above_content = page.precedes_title(region.indices) and not page.in_main(region)
    if is_own_offer and not (page.outside_main(region) or is_above_content):
        return ()
    # On a page of classified ads, the ads are the content.
    return () if page.has_many_like(region) else region.indices


def _states_something(text: str) -> bool:
    return bool(phrases.NOTICE_WORDS.search(text) or phrases.OPENING.search(text))


def comments(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.is_the_page(region) or (page.follows_title(region) and page.has_most_words(region)):
        return ()
    if region.tag in ("p", "td", "tr", "dd", "pre"):
        return ()
    ends = page.blocks[region.start : region.start + 1] + page.blocks[region.end : region.end + 1]
    is_a_chapter = len(ends) == 2 and ends[0].level >= ends[1].level > 0
    if is_a_chapter and "class=" not in region.attributes and not page.has_form(region):
        return ()  # of a manual, with its heading for an id
    opening = " ".join(b.text for b in page.blocks[region.start : region.end][:2])
    return () if phrases.CONSULTATION.search(opening) else region.indices


def related(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Related documents are news, and so is the plan marked "popular"."""
    if page.is_the_subject(region) or page.follows_title(region):
        return ()
    blocks = page.blocks[region.start : region.end]
    links = sum(bool(block.links) for block in blocks)
    is_a_plan = links < 2 and PRICE.search(page.text(region))
    if not links or is_a_plan or (links < 2 and page.link_density(region) < 0.3):
        return ()
    if page.link_density(region) < 0.15:
        return ()
    return [
        index
        for index, block in enumerate(blocks, region.start)
        if not links_a_document(block) and not names_a_paper(block.text)
    ]


def tag_cloud(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.link_density(region) <= 0.5 or not page.prose_outside(region):
        return ()
    is_a_cloud = re.search("cloud|card|widget", region.tag + region.attributes, re.I)
    return region.indices if is_a_cloud else _plain_labels(page, region)


def _plain_labels(page: Evidence, region: Region) -> Iterable[int]:
    """Several short links. A release's tags have figures, and a product's may say "sold out"."""
    items = page.menu_items(region)
    if sum(len(page.blocks[index].links) for index in items) < 2 or page.has_many_like(region):
        return ()
    return [i for i in items if not re.search(r"\d|sold out|stock", page.blocks[i].text, re.I)]


def weather(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Not a weather warning, nor the forecast on a page about the weather."""
    text = page.text(region)
    if len(text) > 200 or NOTICE in signs or page.is_the_page(region):
        return ()
    if _states_something(text) or phrases.WEATHER.search(page.title_text()):
        return ()
    return region.indices if word_count(text) <= 4 or re.search(r"\d\s?[°º℃℉]", text) else ()


def timer(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """Its hours, minutes and seconds. Its days are left to `countdown`, for a deadline may move."""
    for index in region.indices if page.length(region) <= 200 else ():
        block = page.blocks[index]
        dial = block.text
        if dial.isdigit() and index + 1 < region.end:
            dial += page.blocks[index + 1].text
        if not phrases.DIAL.fullmatch(dial):
            continue
        if phrases.DAYS.search(dial):
            page.blocks[index] = replace(block, slot=DAYS_DIAL)
        else:
            yield index


def form_furniture(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    if page.length(region) > 500 or page.is_the_subject(region):
        return ()
    is_a_trap = phrases.TRAP_NAME.search(region.attributes) is not None
    if not page.has_form(region) and not is_a_trap:
        return ()
    return [
        index
        for index in region.indices
        if not looks_like_notice(page.blocks[index])
        and not _states_something(page.blocks[index].text)
        and not PRICE.search(page.blocks[index].text)
        and (
            is_a_trap or page.outside_main(region) or not re.search(r"\d", page.blocks[index].text)
        )
    ]


def hidden(page: Evidence, region: Region, signs: Signs) -> Iterable[int]:
    """What a tab or an accordion hides is content, so only a lone scrap qualifies."""
    if region.end - region.start > 1 or FOLDED in signs:
        return ()
    if any(FOLDED in signs_of(a.tag, a.attributes) for a in ancestors(region, 2)):
        return ()
    text = page.blocks[region.start].text
    return region.indices if _IDENTIFIER.fullmatch(text) else ()
