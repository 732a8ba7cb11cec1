"""Finds teasers: cards that advertise other pages, beside or below a page's main text.

Notices and products are shown in cards too. So a card is a teaser only on a page that is plainly
about something else, and a sign of a notice calls for a much longer text.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby
from urllib.parse import urlsplit

from watcher.content.html.inline import text_of
from watcher.content.html.layout import Region, slot_of
from watcher.noise.dates import has_date
from watcher.noise.entries import Rule, RuleKind
from watcher.noise.main_text import MainText
from watcher.noise.phrases import (
    PRICE,
    is_notice_heading,
    links_a_document,
    mentions_closure,
    names_an_official_document,
    word_count,
)
from watcher.noise.structure import PageStructure
from watcher.records import Block
from watcher.urls import is_home_page

TEASER = Rule(
    name="teaser",
    kind=RuleKind.CHROME,
    description="Cards with a picture that lead to other pages, beside or below a long text.",
    example='<div><a href="/a"><img src="/a.jpg">A day with {the choir → our cook}</a></div>'
    '<div><a href="/b"><img src="/b.jpg">A day in the print room</a></div>',
)

_MOST_BLOCKS_IN_A_CARD = 12
_LONGEST_CARD = 700
_SHORTEST_LONG_TEXT = 2500
_MOST_WORDS_IN_A_LINE = 12
_FEWEST_WORDS_IN_A_HEADLINE = 4
_ICON = re.compile(r"\.(?:gif|svg|ico)(?:$|\?)", re.I)


def find_cards(page: PageStructure) -> list[range]:
    """The largest small elements that have a picture and lead to one page, and their like."""
    if all(block.chrome for block in page.blocks if block.images):
        return []
    pictures = list(accumulate([bool(block.images) for block in page.blocks], initial=0))

    def is_a_card(region: Region) -> bool:
        return _destination(page, region.indices) is not None

    def is_alike(region: Region) -> bool:
        if _kind(region) not in kinds or all(block.chrome for block in page.blocks_in(region)):
            return False
        has_picture = pictures[region.end] > pictures[region.start]
        return has_picture or _destination(page, region.indices) is not None

    with_pictures = [each for each in page.regions if pictures[each.end] > pictures[each.start]]
    sure = list(_outermost(page, with_pictures, is_a_card))
    kinds, parents = set(map(_kind, sure)), {card.parent for card in sure}
    cards: list[range] = []
    for card in _outermost(page, [x for x in page.regions if x.parent in parents], is_alike):
        if not cards or card.start >= cards[-1].stop:
            cards.append(_with_rest_of_link(page, card))
    taken = {index for card in cards for index in card}
    cards += (card for card in _linked_runs(page) if taken.isdisjoint(card))
    return sorted(cards, key=lambda card: card.start)


def _linked_runs(page: PageStructure) -> Iterator[range]:
    """Cards that are each one link around a picture and its words, and so have no region."""
    for links, found in groupby(range(len(page.blocks)), lambda index: page.blocks[index].links):
        run = list(found)
        first = page.blocks[run[0]]
        is_small = 1 < len(run) <= _MOST_BLOCKS_IN_A_CARD
        if len(links) == 1 and is_small and first.images and not first.chrome:
            yield range(run[0], run[-1] + 1)


def label_teasers(
    page: PageStructure, main: MainText, cards: list[range], notices: set[int]
) -> None:
    length = sum(len(page.blocks[index].text) for card in cards for index in card)
    if main.length < length:
        return
    is_long = main.length >= max(_SHORTEST_LONG_TEXT, 3 * length) and not is_home_page(page.url)
    for box in _boxes(page, [card for card in cards if main.is_beside(card)]):
        may_be_subject = not is_long and _may_be_subject(page, main, box, notices)
        if may_be_subject or _lists_subpages(page, box) or not _tells_stories(page, box):
            continue
        if box[0].start < main.indices.start and is_home_page(page.url):
            continue
        heading = range(max(box[0].start - 1, 0), box[0].start)
        is_headed = main.is_beside(heading) and any(page.blocks[i].level > 1 for i in heading)
        for part in (heading, *box) if is_headed else box:
            if not any(is_official(page.blocks[index]) for index in part):
                page.label(part, TEASER.name)


def _outermost(
    page: PageStructure, regions: list[Region], test: Callable[[Region], bool]
) -> Iterator[Region]:
    end = 0
    for region in regions:
        if (
            region.start >= end
            and 0 < region.end - region.start <= _MOST_BLOCKS_IN_A_CARD
            and page.length(region) <= _LONGEST_CARD
            and test(region)
        ):
            end = region.end
            yield region


def _kind(card: Region) -> object:
    """Equal for siblings of one class. With no class, a sibling may be anything."""
    slot = slot_of(card.tag, card.attributes)
    return card if slot in ("div", "p", "td", "tr") else (card.parent, slot)


def _with_rest_of_link(page: PageStructure, card: Region) -> range:
    """A link may be all that holds a card's picture and its words together."""
    end, links = card.end, page.blocks[card.end - 1].links
    while links and end < len(page.blocks) and page.blocks[end].links == links:
        end += 1
    return range(card.start, end)


def _destination(page: PageStructure, card: range) -> str | None:
    """Where the card's headline leads, or else its picture, or else its only link."""
    blocks = [
        b for i in card if (b := page.blocks[i]).links and (page.is_link[i] or b.level or b.images)
    ]
    links = (
        {b.links[-1] for b in blocks if b.level or (word_count(b.text) > 3 and not b.images)}
        or {b.links[0] for b in blocks if b.images}
        or {link for b in blocks for link in b.links}
    )
    return links.pop() if len(links) == 1 else None


def _boxes(page: PageStructure, cards: list[range]) -> list[list[range]]:
    """Cards that follow one another. A lone card counts only after an inner page's footer."""
    boxes: list[list[range]] = []
    for card in cards:
        if boxes and card.start <= boxes[-1][-1].stop + 1:
            boxes[-1].append(card)
        else:
            boxes.append([card])
    footer_end = len(page.blocks) if is_home_page(page.url) else page.footer_end
    return [box for box in boxes if len(box) > 1 or box[0].start >= footer_end]


def _tells_stories(page: PageStructure, box: list[range]) -> bool:
    """A story has a headline and a picture. A product, a job or a branch has a name, or a price."""
    blocks = [[page.blocks[index] for index in card] for card in box]
    with_headline = sum(_words_in_title(page, card) >= _FEWEST_WORDS_IN_A_HEADLINE for card in box)
    with_price = sum(any(_is_a_line(b) and PRICE.search(b.text) for b in own) for own in blocks)
    is_named = len(box) > 1 and 2 * with_headline <= len(box)
    return not is_named and 2 * with_price < len(box) and _has_own_pictures(page, box)


def _words_in_title(page: PageStructure, card: range) -> int:
    """In the card's heading or longest link. If that is only a button, in its first line."""
    lines = [i for i in card if page.blocks[i].text and not _is_a_picture(page.blocks[i])]
    titles = [
        block.text if block.level else block.text[: page.link_lengths[index]]
        for index in lines
        if (block := page.blocks[index]).level or block.links
    ]
    if lines and not any(page.blocks[i].level or page.blocks[i].links for i in lines[:-1] or lines):
        titles.append(page.blocks[lines[0]].text)
    return max(map(word_count, titles), default=0)


def _is_a_picture(block: Block) -> bool:
    """Its text, if it has any, is the picture's description."""
    return bool(block.images) and not text_of(block.markup)


def _has_own_pictures(page: PageStructure, box: list[range]) -> bool:
    """A list of notices has pictures too, but they are icons such as "new.gif"."""
    pictures = [{each for index in card for each in _pictures(page.blocks[index])} for card in box]
    uses = Counter(each for own in pictures for each in own)
    with_own = sum(any(uses[each] == 1 for each in own) for own in pictures)
    return with_own >= max(min(2, len(box)), len(box) / 2)


def _pictures(block: Block) -> list[str]:
    """A picture that is loaded late has a stand-in's address, but a description of its own."""
    if _is_a_picture(block) and block.text:
        return [block.text]
    return [address for address in block.images if not _ICON.search(address)]


def is_official(block: Block) -> bool:
    """Whether it links or names a document, or tells of a closure. No box of teasers hides that."""
    text = block.text
    return links_a_document(block) or names_an_official_document(text) or mentions_closure(text)


def _lists_subpages(page: PageStructure, box: list[range]) -> bool:
    """Whether the cards lead below this page, as from `/courses` to `/courses/law`."""
    folder = re.sub(r"(?:/index)?\.\w+$|/$", "", urlsplit(page.url).path) + "/"
    paths = (urlsplit(_destination(page, card) or "").path for card in box)
    return not is_home_page(page.url) and 2 * sum(p.startswith(folder) for p in paths) >= len(box)


def _may_be_subject(
    page: PageStructure, main: MainText, box: list[range], notices: set[int]
) -> bool:
    start = box[0].start
    blocks = ([page.blocks[index] for index in card] for card in box)
    dated = sum(any(_is_a_line(b) and has_date(b.text) for b in own) for own in blocks)
    return (
        start in main.holder.indices
        or start in notices
        or any(map(is_notice_heading, page.blocks[max(start - 2, 0) : start]))
        or 2 * dated >= len(box)
    )


def _is_a_line(block: Block) -> bool:
    """A date or a price counts in a short line, and not in passing or in a picture's caption."""
    return word_count(block.text) <= _MOST_WORDS_IN_A_LINE and bool(block.links or not block.images)
