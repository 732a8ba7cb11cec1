"""CSS selectors with jQuery's `:contains()`, which neither the parser nor a browser has."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
# Strings and escapes are matched too, so that what is in them is left alone.
_CONTAINS = re.compile(rf"""\\.|{_STRING}|:contains\(\s*+(?:({_STRING})\s*+|([^"'()]++))\)""")
_ESCAPE = re.compile(r"\\(?:(0?[\da-fA-F]{1,5}) ?|(.))")


def _with_contains_as(selector: str, spell: Callable[[str], str]) -> str:
    def spelt(found: re.Match[str]) -> str:
        if not (found[1] or found[2]):
            return found[0]
        words = _ESCAPE.sub(lambda m: m[2] or chr(int(m[1], 16)), found[2] or found[1][1:-1])
        return spell(" ".join(words.split()))

    return _CONTAINS.sub(spelt, selector)


def for_playwright(selector: str) -> str:
    def has_text(words: str) -> str:
        return ':has-text("{}")'.format(re.sub(r'["\\]', r"\\\g<0>", words))

    return _with_contains_as(selector, has_text)


def select_nodes(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """The elements that hold the words get an attribute for a moment, which plain CSS can match."""
    marked: list[tuple[LexborNode, str]] = []

    def mark(words: str) -> str:
        name = f"watcher-contains-{words.encode(errors='replace').hex()}"
        for node in _holding(tree, words):
            if name not in node.attrs:
                node.attrs[name] = ""
                marked.append((node, name))
        return f"[{name}]"

    found = tree.css(_with_contains_as(selector, mark))
    for node, name in marked:
        del node.attrs[name]
    return found


def _holding(tree: LexborHTMLParser, words: str) -> Iterator[LexborNode]:
    waiting = [tree.root] if tree.root else []
    while waiting:
        node = waiting.pop()
        if node.is_element_node and words in " ".join(node.text().split()):
            yield node
            waiting.extend(node.iter())
