"""The values of a page's JSON-LD scripts."""

import json
from collections.abc import Iterable
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode


def json_ld_values(html: str) -> list[Any]:
    """One value for each script that can be read, in the page's order."""
    values = map(parse_script, script_texts(LexborHTMLParser(html).css("script")))
    return [value for value in values if value]


def script_texts(nodes: Iterable[LexborNode]) -> list[str]:
    scripts = (node for node in nodes if node.tag == "script")
    return [node.text() for node in scripts if "ld+json" in node.attrs.sget("type").lower()]


def parse_script(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
