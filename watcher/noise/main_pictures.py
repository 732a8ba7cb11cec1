"""Finds the pictures that are what a page is about, such as a timetable or a menu.

Where there is much to read, a picture illustrates it. Where there are many, they are a gallery.
"""

import re
from collections.abc import Iterator

from watcher.content.html.inline import PICTURE, Addresses, attributes_of, picture_of, text_of
from watcher.content.html.layout import Layout
from watcher.content.patterns import deferred
from watcher.file_types import is_document, is_download
from watcher.records import Block, Embed, Role

MOST_PICTURES = 4
_MOST_CHARACTERS = 1000
_MOST_LINKS = 12
_CAPTION_LENGTH = 150
_SMALLEST_SQUARE = 240
_LENGTH = deferred(r"(\d{1,6})(?:px)?")
_LINKED = deferred(r"<a [^>]*+>(?:[^<]++|<(?!/a>|img )){0,40}+<img ")
_MOSTLY_AN_ICON = deferred(r"\.(?:svg|ico)(?:$|\?)", re.I)


def main_pictures(layout: Layout) -> tuple[Embed, ...]:
    if layout.fields.facts or all(block.chrome for block in layout.blocks if block.images):
        return ()
    blocks, lengths = [], []
    for block, linked in zip(layout.blocks, layout.link_lengths, strict=True):
        if not (block.chrome or block.menu_like or (block.hidden and block.hidden == block.text)):
            blocks.append(block)
            is_alt_text = block.images and not text_of(block.markup)
            lengths.append(0 if is_alt_text else len(block.text) - linked)
    shown = [(i, url) for i, b in enumerate(blocks) if b.images for url in _large_pictures(b)]
    if len({url for _, url in shown}) > MOST_PICTURES:
        return ()
    links = {link for block in blocks for link in block.links}
    if sum(lengths) > _MOST_CHARACTERS or len(links) > _MOST_LINKS:
        shown = [(i, url) for i, url in shown if _fills_its_section(i, blocks, lengths)]
    elif sum(lengths) > _CAPTION_LENGTH:
        # A picture above the title of a text is its banner.
        title = next((i for i, block in enumerate(blocks) if block.level == 1), 0)
        shown = [(i, url) for i, url in shown if i >= title]
    own = (url for i, url in shown if not _leads_to_a_page(blocks[i]))
    return tuple(Embed(Role.PICTURE, url) for url in dict.fromkeys(own))


def is_large(width: int, height: int) -> bool:
    """Neither an icon nor a strip."""
    return width * height >= _SMALLEST_SQUARE**2 and width < 4 * height


def _large_pictures(block: Block) -> Iterator[str]:
    """As far as the markup says."""
    for tag in PICTURE.findall(block.markup):
        found = tag.startswith("<img") and picture_of(tag, Addresses(block.base))
        values = attributes_of(tag)
        if not found or values.get("aria-hidden") == "true" or values.get("role") == "presentation":
            continue
        sides = [_LENGTH.fullmatch(values.get(name, "")) for name in ("width", "height")]
        known = [int(side[1]) for side in sides if side]
        if is_large(known[0], known[-1]) if known else not _MOSTLY_AN_ICON.search(found[0]):
            yield found[0]


def _fills_its_section(index: int, blocks: list[Block], lengths: list[int]) -> bool:
    """Whether a subheading has nothing under it but pictures and a caption."""
    start = next((i for i in range(index - 1, -1, -1) if blocks[i].level), None)
    if start is None or blocks[start].level == 1 or blocks[start].links:
        return False
    ends = (i for i in range(index, len(blocks)) if 0 < blocks[i].level <= blocks[start].level)
    section = range(start + 1, next(ends, len(blocks)))
    has_links = any(blocks[i].links and not blocks[i].images for i in section)
    return not has_links and sum(lengths[i] for i in section) <= _CAPTION_LENGTH


def _leads_to_a_page(block: Block) -> bool:
    """A teaser does. A timetable may lead to a larger copy, or to a PDF."""
    links = block.links if _LINKED.search(block.markup) else ()
    return any(not (is_download(x) or is_document(x) or x in block.images) for x in links)
