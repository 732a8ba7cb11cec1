"""The places in a change that may speak of a notice: a row, a card or a line of a ticker."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape

from watcher.content.items import link_texts
from watcher.content.terms import composed, spaced_terms
from watcher.diff.tickers import ticker_entries, ticker_items
from watcher.noise.dates import find_dates
from watcher.records import NOT_TEXT, Block, BlockKind, Edit, Item
from watcher.urls import key_without_route

Words = frozenset[str]

# Only a style parts a price from the badge beside it, as in "€6.50Sold out".
_RUN_TOGETHER = re.compile(r"(?<=\d)(?=[A-Z][a-z])")

FEW_WORDS = 4
"""As many as a date, a department or "Read more" adds to a notice's title."""


@dataclass(frozen=True, slots=True)
class Mention:
    change: int
    """The place of its change among those of the run."""
    edits: tuple[int, ...]
    """The places of its edits among those that `split_by_item` gives."""
    item: Item
    """For a block that is in no list, an item is made up."""
    is_listed: bool
    slot: str
    """Equal for the mentions of one list."""
    links: tuple[str, ...]
    """The keys of the pages that it leads to, its main one first."""
    title: Words
    edited: Words
    """The words that came or went."""
    link_words: Words


def words(*texts: str) -> Words:
    return frozenset(spaced_terms(composed(_RUN_TOGETHER.sub(" ", " ".join(texts)))).split())


def other_words(text: Words, known: Words) -> int:
    return sum(not word.isdigit() for word in text - known)


def likeness(first: Words, second: Words) -> float:
    """Above 0 if one title holds the other, as when a ticker shortens it or adds "New"."""
    short, long = sorted((first, second), key=len)
    if len(short) < 2 or len(long) > 2 * len(short) + 1 or len(rest := short - long) > 1:
        return 0
    is_held = all(a.isalpha() and any(b.startswith(a) for b in long - short) for a in rest)
    return is_held * len(short) / len(long)


def link_key(url: str) -> str:
    """Notices may be told apart by a fragment alone."""
    return key_without_route(url) + "".join(url.partition("#")[1:])


def edited_words(edits: Iterable[Edit]) -> Words:
    sides = ([words(block.text if block else "") for block in (e.old, e.new)] for e in edits)
    return frozenset(word for old, new in sides for word in old ^ new)


def split_by_item(edits: Iterable[Edit]) -> list[Edit]:
    """The same edits, but none is of more than one item."""
    return [part for edit in edits for part in _split(edit)]


def _split(edit: Edit) -> Iterator[Edit]:
    old, new = edit.old, edit.new
    # A withdrawal that brings an older entry back has passed for a ticker that moved along.
    items = edit.items or tuple(item for item in ticker_items(edit) if item.kind == "removed")
    if any(item.shares_a_line for item in items):
        yield from _split_ticker(replace(edit, items=items))
    elif old and new and edit.items and (len(edit.items) > 1 or _replaces_news(edit)):
        went = edit.items[:1] if len(edit.items) > 1 or edit.items[0].kind == "removed" else ()
        yield replace(edit, new=None, items=went)
        yield replace(edit, old=None, items=edit.items[len(went) :])
    else:
        yield edit


def _split_ticker(edit: Edit) -> Iterator[Edit]:
    were, are = ticker_entries(edit.old), ticker_entries(edit.new)
    for item in edit.items:
        key = item.url or item.title
        old = _entry(edit.old, were[key], item.url) if edit.old and key in were else None
        new = _entry(edit.new, are[key], item.url) if edit.new and key in are else None
        if old or new:
            yield replace(edit, old=old, new=new, items=(item,))
    was, now = _between(edit.old, were.values()), _between(edit.new, are.values())
    if len(edited_words([rest := replace(edit, old=was, new=now, items=())])) > 1:
        yield rest


def _between(ticker: Block | None, entries: Iterable[str]) -> Block | None:
    """What a ticker says besides its entries and their dates."""
    if ticker is None:
        return None
    text = ticker.text
    for entry in sorted(entries, key=len, reverse=True):
        text = text.replace(entry, "")
    return _entry(ticker, " ".join(without_dates(text).split()), None)


def without_dates(text: str) -> str:
    for start, end in reversed(find_dates(text)):
        text = text[:start] + text[end:]
    return text


def _replaces_news(edit: Edit) -> bool:
    """The first item of a list may replace "No notices", which says nothing more."""
    kind, text = edit.items[0].kind, edit.old.text if edit.old else ""
    is_placeholder = len(text.split()) <= 2 * FEW_WORDS and not any(map(str.isdigit, text))
    return kind == "removed" or (kind == "added" and not is_placeholder)


def _entry(line: Block, text: str, url: str | None) -> Block:
    markup = f'<a href="{escape(url)}">{escape(text, quote=False)}</a>' if url else ""
    return Block(line.kind, text, (url,) if url else (), line.slot, markup=markup, base=line.base)


def find_mentions(change: int, edits: Sequence[Edit]) -> Iterator[Mention]:
    """`edits` are split by item."""
    by_item: dict[Item, list[int]] = defaultdict(list)
    opening: list[int] = []
    for index, edit in enumerate(edits):
        opening = [each for each in opening if edits[each].place == edit.place]
        if not edit.items and _opens_a_list(edit):
            opening.append(index)
        elif item := next(iter(edit.items), None) or _unlisted(edit):
            by_item[item] += (*opening, index) if edit.items else (index,)
            opening = []
    for item, indices in by_item.items():
        own = [edits[index] for index in indices if not _opens_a_list(edits[index])]
        own = own or [edits[index] for index in indices]
        blocks = [block for e in own if (block := e.old if item.kind == "removed" else e.new)]
        urls = [item.url or "", *(link for block in blocks for link in block.links)]
        links = dict.fromkeys(link_key(url) for url in urls if url.startswith("http"))
        slot = f"{blocks[0].slot} {blocks[0].kind}" if blocks else ""
        is_listed, title = bool(own[0].items), words(item.title)
        said = edited_words(own), words(*(text for b in blocks for text in link_texts(b)))
        yield Mention(change, tuple(indices), item, is_listed, slot, tuple(links), title, *said)


def _opens_a_list(edit: Edit) -> bool:
    """The first notice of a month may bring a heading, and a table's header."""
    new = None if edit.old or edit.items else edit.new
    return bool(new and not new.links and (new.level or new.kind is BlockKind.ROW))


def _unlisted(edit: Edit) -> Item | None:
    old, new = edit.old, edit.new
    if (block := new or old) is None or block.kind in NOT_TEXT:
        return None
    came = ticker_entries(new).keys() - (were := ticker_entries(old))
    if len(were) > 1 and len(came) == 1:
        text = ticker_entries(new)[came.pop()]
        return Item("edited", text, None, text)
    title = max(link_texts(block), key=len, default="")
    return Item(
        "edited" if old and new else "added" if new else "removed",
        title if len(words(title)) > 2 else block.text,
        next(iter(block.links), None),
        block.text,
    )
