"""The values of a page's JSON-LD scripts."""

import json
from collections.abc import Iterable, Iterator
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.facts.schema import Limit
from watcher.content.facts.signs import speaks_of_offers
from watcher.content.patterns import deferred

MOST_REPAIRED = 100_000
"""Characters of broken JSON on one page. Repairing is slow."""

_START = deferred(r"(?<!CDATA)\[\s*+\{|\{")


def json_ld_values(html: str) -> list[Any]:
    """One value for each script that can be read, in the page's order."""
    return list(parse_scripts(script_texts(LexborHTMLParser(html).css("script")), set()))


def script_texts(nodes: Iterable[LexborNode]) -> list[str]:
    scripts = (node for node in nodes if node.tag == "script")
    return [node.text() for node in scripts if "ld+json" in node.attrs.sget("type").lower()]


def parse_scripts(texts: Iterable[str], passed: set[Limit]) -> Iterator[Any]:
    allowance = MOST_REPAIRED
    for text in texts:
        value = _parsed(text) or _parsed(text := _unwrapped(text))
        if value is None and 0 < len(text) <= allowance:
            allowance -= len(text)
            value = _repaired(text)
        elif value is None and speaks_of_offers(text):
            passed.add(Limit.BROKEN_JSON)
        if value:
            yield value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _unwrapped(text: str) -> str:
    """Without the comment or CDATA around it, or a last value that was cut short."""
    if not (start := _START.search(text)):
        return ""
    text = text[start.start() : text.rfind("}") + 1] + ("" if start[0] == "{" else "]")
    return text if '"' in text else unescape(text)


def _repaired(text: str) -> Any:
    import json_repair

    try:
        return json_repair.loads(text, skip_json_loads=True)
    except (ValueError, RecursionError):
        return None
