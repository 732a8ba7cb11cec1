"""Finds the parts of a page's frame that only their place gives away."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, islice
from urllib.parse import urlsplit

from watcher.content.html.inline import CELL, text_of
from watcher.content.html.layout import Region
from watcher.domains import share_a_domain
from watcher.noise import phrases
from watcher.noise.frame_rules import header
from watcher.noise.main_text import MainText
from watcher.noise.phrases import PRICE, looks_like_notice, word_count
from watcher.noise.structure import PageStructure
from watcher.records import Block
from watcher.urls import host_of, is_home_page, origin_of

_LITTLE_PROSE = 100
_MOST_ROWS_IN_A_PAGER = 3
_FEWEST_ENTRIES = 4
_FEWEST_CHOICES = 10
_TOP_BLOCKS = 12
_CLOSING_BLOCKS = 20
_TURNS_PAGE = re.compile(r'<a [^>]*rel="(?:prev|previous|next)"')


def rest_of_frame(page: PageStructure) -> Iterator[tuple[str, Iterable[int]]]:
    """The name of a rule, and the blocks for it to label."""
    yield "navigation", _pagers(page)
    yield "navigation", _odd_entries(page)
    yield "navigation", _pickers(page)
    yield "header", _logos(page)
    yield "footer", _after_footer(page)


def frame_around(page: PageStructure, main: MainText) -> Iterator[tuple[str, Iterable[int]]]:
    """A header, a footer and forms with no telling names, once the main text is known."""
    last = range(max(main.indices.stop, len(page.blocks) - _FEWEST_ENTRIES), len(page.blocks))
    yield "advert", [index for index in last if _is_beacon(page.blocks[index])]
    end = 0
    start, stop = main.indices.start, main.indices.stop
    for region in (each for each in page.regions if each.start >= stop or each.end <= start):
        if region.start < end or page.in_main(region):
            continue
        end = region.end
        if all(block.chrome for block in page.blocks_in(region)):
            continue
        if page.precedes_title(region.indices):
            entries = filter(page.is_menu_item, region.indices)
            if len(list(islice(entries, _FEWEST_ENTRIES))) == _FEWEST_ENTRIES:
                yield "header", header(page, region, frozenset())
        elif region.start >= page.footer_end and page.has_form(region):
            if not any(_may_be_news(b) or _states_something(b) for b in page.blocks_in(region)):
                yield "form-furniture", region.indices
        elif region.start >= main.indices.stop:
            yield "footer", _unnamed_footer(page, region)


def _is_beacon(block: Block) -> bool:
    """A picture that counts visits has no words or link, and is no picture file."""
    is_bare = not (block.text or block.links) and block.markup.startswith("<img")
    return is_bare and all("?" in x and "." not in urlsplit(x).path for x in block.images)


def _unnamed_footer(page: PageStructure, region: Region) -> Iterator[int]:
    """The labels and short links of the last element, if a copyright line or a share bar is too."""
    blocks = page.blocks_in(region)
    later = (block for block in page.blocks[region.end :] if not block.chrome)
    if sum(len(block.text) for block in later) > _LITTLE_PROSE or page.holds_main(region):
        return
    signs = [block.chrome == "share-bar" or _is_copyright(block) for block in blocks]
    if any(signs[-_CLOSING_BLOCKS:]):
        for index, (block, is_sign) in enumerate(zip(blocks, signs, strict=True), region.start):
            is_short = page.is_menu_item(index) or (page.is_label(index) and block.text)
            if (is_sign or (is_short and not _may_be_news(block))) and not _states_something(block):
                yield index


def _is_copyright(block: Block) -> bool:
    return word_count(block.text) < 20 and phrases.COPYRIGHT.search(block.text) is not None


def _pagers(page: PageStructure) -> Iterator[int]:
    """Links marked as leading to the next or previous page, and small tables of such links."""
    for index, block in enumerate(page.blocks):
        if "rel=" in block.markup and page.is_link[index] and _TURNS_PAGE.search(block.markup):
            yield from () if looks_like_notice(block) else [index]
    for table in page.regions:
        if table.tag != "table" or not 0 < table.end - table.start <= _MOST_ROWS_IN_A_PAGER:
            continue
        to_edge = min(page.prose(0, table.start), page.prose(table.end, len(page.blocks)))
        if (
            to_edge < _LITTLE_PROSE
            and not (page.is_the_subject(table) or page.in_main(table))
            and any(_is_pager_row(row, page.url) for row in page.blocks_in(table))
        ):
            yield from (i for i in table.indices if not _states_something(page.blocks[i]))


def _is_pager_row(row: Block, url: str) -> bool:
    """A word at each end that links to a page of the site. The first or last page has only one."""
    cells = CELL.split(row.markup)[1:]
    words = [text_of(cell) for cell in cells if "<a " in cell]
    titles = row.markup.count("<th")  # Words in any other cell are data.
    return (
        len(words) == len(row.links) > 0
        and (len(words) > 1 or (len(cells) > 2 and row.text.strip(" |") == words[0]))
        and all("<a " in cell or not text_of(cell) for cell in (cells[0], cells[-1]))
        and sum("<a " not in cell and bool(text_of(cell)) for cell in cells) <= titles
        and all(word_count(word) <= 2 and not re.search(r"\d", word) for word in words)
        and all(link.startswith(origin_of(url)) for link in row.links)
        and not phrases.links_a_document(row)
    )


def _states_something(block: Block) -> bool:
    text = block.text
    return bool(phrases.has_hours(text) or PRICE.search(text) or phrases.mentions_closure(text))


def _odd_entries(page: PageStructure) -> Iterator[int]:
    """The few links that are left in a list that is otherwise a menu."""
    is_menu = [block.chrome in ("navigation", "header") for block in page.blocks]
    sums = list(accumulate(is_menu, initial=0))
    for region in page.regions:
        if region.tag == "ul":
            entries, size = sums[region.end] - sums[region.start], region.end - region.start
            if max(_FEWEST_ENTRIES, 0.75 * size) <= entries < size:
                rest = (i for i in region.indices if not is_menu[i] and page.blocks[i].links)
                yield from (i for i in rest if not _may_be_news(page.blocks[i]))


def _may_be_news(block: Block) -> bool:
    text = block.text
    return bool(
        looks_like_notice(block)
        or phrases.announces(text, len(block.links))
        or phrases.NOTICE_WORDS.search(text)
        or phrases.OPENING.search(text)
    )


def _pickers(page: PageStructure) -> Iterator[int]:
    """A long list to choose from above the title, as of countries or languages."""
    for region in page.regions:
        if (
            region.tag == "select"
            and region.end - region.start >= _FEWEST_CHOICES
            and page.precedes_title(region.indices)
            and not re.search(r"\d", page.text(region))
        ):
            yield from region.indices


def _logos(page: PageStructure) -> Iterator[int]:
    """A picture at the top that leads to the home page."""
    for index, block in enumerate(page.blocks[:_TOP_BLOCKS]):
        if not block.chrome and (block.level or page.prose(index, index + 1) > _LITTLE_PROSE):
            return
        is_home = (
            block.images and block.links and all(_leads_home(x, page.url) for x in block.links)
        )
        if is_home and page.is_menu_item(index) and not _may_be_news(block):
            yield index


def _leads_home(link: str, url: str) -> bool:
    return is_home_page(link) and share_a_domain(host_of(link), host_of(url))


def _after_footer(page: PageStructure) -> Iterator[int]:
    """Rows of short links or labels. The rest stays, because pop-up notices stand here too."""

    def is_entry(index: int) -> bool:
        block = page.blocks[index]
        is_short = page.is_menu_item(index) or page.is_label(index)
        return is_short and not (block.images or block.level or _may_be_news(block))

    for are_entries, group in groupby(range(page.footer_end, len(page.blocks)), is_entry):
        run = list(group)
        if are_entries and sum(len(page.blocks[i].links) or 1 for i in run) >= _FEWEST_ENTRIES:
            yield from run
