"""In a ticker, one line holds many items."""

import re

from watcher.content.items import link_texts
from watcher.diff.item_titles import LONGEST_TITLE
from watcher.noise.phrases import word_count
from watcher.records import Block, BlockKind, Edit, Item
from watcher.text import shortened

_SEPARATOR = re.compile(r" (?:[|•●◆★»]+|[*+]{2,}) ")


def ticker_items(edit: Edit) -> tuple[Item, ...]:
    was, now = ticker_entries(edit.old), ticker_entries(edit.new)
    if max(len(was), len(now)) < 2:
        return ()
    came, went = [x for x in now if x not in was], [x for x in was if x not in now]
    # Unless all are links, only a line that has moved along is known to be a ticker.
    has_links = all(key != text for key, text in (was | now).items())
    if not (has_links or _has_moved_along([*was], [*now], len(came), len(went))):
        return ()

    def url(key: str) -> str | None:
        return None if key == (now.get(key) or was[key]) else key

    # A ticker shows only the latest, so one that leaves as another enters is pushed off.
    is_full = len(now) >= len(was)
    return (
        *(Item("removed", was[key], url(key), was[key], is_full, True) for key in went),
        *(
            Item("edited" if key in was else "added", text, url(key), text, shares_a_line=True)
            for key, text in now.items()
            if was.get(key) != text
        ),
    )


def _has_moved_along(was: list[str], now: list[str], came: int, went: int) -> bool:
    stayed = len(was) - went
    return stayed > 0 and (was[:stayed] == now[came:] or was[went:] == now[:stayed])


def ticker_entries(block: Block | None) -> dict[str, str]:
    """The text of each entry, by its address. An entry with no link goes by its text."""
    if block is None or block.kind is not BlockKind.PARAGRAPH:
        return {}
    texts = link_texts(block)
    if len(texts) != len(block.links):
        return {}
    urls = dict(zip(texts, block.links, strict=True))
    entries = _SEPARATOR.split(block.text)
    if all(word_count(x) > 2 and len(x) <= LONGEST_TITLE for x in entries) and urls.keys() <= {
        *entries
    }:
        return {urls.get(text, text): text for text in entries}
    if sum(map(len, texts)) < 0.7 * len(block.text):
        return {}
    return {
        url: shortened(text, LONGEST_TITLE) for text, url in urls.items() if word_count(text) > 1
    }
