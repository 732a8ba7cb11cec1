"""A member of JSON or XML as a page would word it, so that the masks can judge it."""

from __future__ import annotations

import re

from watcher.records import Block

_LONGEST_MEMBER = 200
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]+")
_SUFFIX = re.compile(r"(?: (?:at|on|date|time|datetime|timestamp|ts|utc|gmt|iso|unix|epoch|ms))+$")
_MACHINE_TIME = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?|\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z| ?[+-][\d:]+)?")
_ANY_TIME = "2001-02-03 04:05:06"
_PAGE_WORDS = {
    "lastmod": "last modified",
    "now": "current time",
    "fetched": "retrieved",
    "generation": "generated",
}
_FEED_DATES = ("pubDate", "date")


def wordings(block: Block) -> list[str]:
    """The ways to read the member as a label and a value.

    >>> wordings(Block("code", 'viewCount: 7', slot="viewCount"))
    ['view count: 7']
    """
    if not block.slot or len(block.text) > _LONGEST_MEMBER:
        return []
    value = block.text[len(block.slot) + 2 :].strip('"')
    value = _ANY_TIME if _MACHINE_TIME.fullmatch(value) else value
    if block.slot in _FEED_DATES and block.path in (("rss", "channel"), ("RDF", "channel")):
        return [f"updated: {value}"]
    words = " ".join(_WORD.findall(block.slot)).lower()
    labels = dict.fromkeys((words, _SUFFIX.sub("", words)))
    return [f"{_PAGE_WORDS.get(label, label)}: {value}" for label in labels]
