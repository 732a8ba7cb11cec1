"""What feeds and calendars share: their entries, and how those are written as blocks."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from watcher.content.documents.data import check_size
from watcher.content.html.inline import Addresses, escape
from watcher.content.html.selecting import Selectors
from watcher.records import Block, BlockKind, Document, Format
from watcher.text import one_line, shortened
from watcher.utils import digest

TITLE, PUBLISHED, UPDATED, WHEN = "title", "Published", "Updated", "When"

_LONGEST_TITLE = 80
_PERIOD = re.compile(r'<time datetime="([^"/]+)/([^"/]+)"')


class Entry(NamedTuple):
    identity: str
    title: str
    link: str | None
    blocks: list[Block]


def document_of(fmt: Format, title: str, about: list[Block], entries: Iterable[Entry]) -> Document:
    """`about` is what the file says of itself. Each entry becomes a card under its title."""
    head = [Block(BlockKind.PARAGRAPH, title, slot=TITLE)] if title else []
    blocks = [replace(block, owner="$") for block in (*head, *about)]
    cards = []
    seen: Counter[str] = Counter()
    for entry in entries:
        seen[entry.identity] += 1
        owner = digest(entry.identity, str(seen[entry.identity]))
        opening = next((b.text for b in entry.blocks if b.text and not b.slot), "")
        name = entry.title or shortened(opening, _LONGEST_TITLE) or entry.link or "Untitled"
        heading = _linked(Block(BlockKind.HEADING, name, slot=TITLE, level=2), name, entry.link)
        start = len(blocks)
        blocks += [replace(b, path=(name,), owner=owner) for b in (heading, *entry.blocks)]
        cards.append((start, len(blocks)))
        check_size(blocks=len(blocks))
    return Document(format=fmt, title=title, blocks=tuple(blocks), cards=tuple(cards))


def _linked(block: Block, words: str, link: str | None) -> Block:
    """With a link on the words that it ends in."""
    if not link:
        return block
    markup = f'{escape(block.text.removesuffix(words))}<a href="{escape(link)}">{escape(words)}</a>'
    return replace(block, links=(link,), markup=markup)


def field(name: str, value: str) -> list[Block]:
    """No block for an empty value."""
    value = one_line(value)
    return [Block(BlockKind.PARAGRAPH, f"{name}: {value}", slot=name)] if value else []


def attachments(addresses: Iterable[str], base: str) -> list[Block]:
    blocks = []
    for link in dict.fromkeys(filter(None, map(Addresses(base).link, filter(None, addresses)))):
        name = one_line(unquote(link.partition("?")[0].rpartition("/")[2])) or link
        blocks += [_linked(block, name, link) for block in field("Attachment", name)]
    return blocks


def paragraphs(text: str, base: str, selectors: Selectors, *, is_html: bool) -> list[Block]:
    if not is_html:
        lines = filter(None, map(one_line, text.splitlines()))
        return [Block(BlockKind.PARAGRAPH, line) for line in lines]
    from watcher.content.html.parsing import read_html

    blocks = read_html(text, base, Selectors(selectors.ignore)).blocks if text else []
    # Only the entry's title is a heading.
    return [
        replace(b, slot="", level=0, kind=BlockKind.PARAGRAPH if b.level else b.kind)
        for b in blocks
    ]


def timed_field(name: str, value: str, start: date, end: date) -> list[Block]:
    """A field that also holds the period that it speaks of, for `period_of`."""
    period = "/".join(instant(each).isoformat() for each in (start, end))
    return [
        replace(block, markup=f'<time datetime="{period}">{escape(block.text)}</time>')
        for block in field(name, value)
    ]


def period_of(block: Block) -> tuple[datetime, datetime] | None:
    match = _PERIOD.match(block.markup) if block.slot else None
    if match is None:
        return None
    return datetime.fromisoformat(match[1]), datetime.fromisoformat(match[2])


def instant(moment: date) -> datetime:
    """A day, or a time with no zone, is taken to be in UTC."""
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return exact if exact.tzinfo else exact.replace(tzinfo=UTC)


def written(moment: date) -> str:
    """
    >>> written(date(2027, 5, 3)), written(datetime(2027, 5, 3, 9))
    ('Mon 3 May 2027', 'Mon 3 May 2027, 09:00')
    """
    day = f"{moment:%a} {moment.day} {moment:%B} {moment.year}"
    return f"{day}, {moment:%H:%M}" if isinstance(moment, datetime) else day
