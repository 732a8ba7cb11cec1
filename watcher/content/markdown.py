"""Blocks as Markdown for a person to read. A page's text never becomes Markdown syntax.

markdownify converts the markup within a block. Blocks are joined here, because markdownify does not
escape `|` in a table cell, and does not lengthen the fence around code that holds one.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from watcher.content.html.inline import (
    CELL,
    Addresses,
    attributes_of,
    picture_of,
    text_of,
    without_controls,
)
from watcher.content.patterns import deferred
from watcher.records import CELL_SEPARATOR, Block, BlockKind, Document

if TYPE_CHECKING:
    from markdownify import MarkdownConverter

_SYNTAX = deferred(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|&(?=#?\w+;)")
_MAY_BE_SYNTAX = deferred(r"[\\`*\[\]<_~&]")
_LINE_SYNTAX = deferred(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>|]|[-+](?:\s|$)|[-=\s]+$))")
_TAG_AND_NAME = deferred(r"<(/?)([\w-]*)[^>]*>")
_POWER = deferred(r"(?<=\d)<sup(?: [^>]*)?>(?=[-−+]?\d)")
_STYLES = {"b": "b", "strong": "b", "i": "i", "em": "i", "code": "code"}
_STYLES |= dict.fromkeys(("del", "s", "strike"), "del")
_EMBEDS = frozenset(("iframe", "video", "audio", "source", "embed", "object"))


def escape(text: str) -> str:
    r"""Text that reads the same once rendered, with no more backslashes than that takes.

    >>> print(escape("a < b, [1] and snake_case (v2.1)"))
    a \< b, \[1\] and snake_case (v2.1)
    """
    return _SYNTAX.sub(r"\\\g<0>", text) if _MAY_BE_SYNTAX.search(text) else text


def document_markdown(document: Document) -> str:
    """Each record of JSON or XML is under a heading that gives its path."""
    shown = (block for block in document.blocks if not block.chrome)
    if not document.is_data or document.has_entries:
        return blocks_markdown(shown)
    parts: list[str] = []
    for (path, _), members in groupby(shown, lambda block: (block.path, block.owner)):
        heading = Block(BlockKind.HEADING, " › ".join(path) or "$", level=2)
        parts.append(blocks_markdown([*([heading] if path or parts else []), *members]))
    return "\n\n".join(parts)


def blocks_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for (kind, header), group in groupby(blocks, lambda block: (block.kind, block.header)):
        if kind is BlockKind.ROW:
            parts.append(_table(list(group), header))
        elif kind is BlockKind.CODE:
            parts.append(_fenced("\n".join(block.text for block in group)))
        elif kind is BlockKind.ITEM:
            parts.append("\n".join(f"- {_line(block)}" for block in group))
        else:
            parts.extend(f"{'#' * block.level} {_line(block)}".lstrip() for block in group)
    return without_controls("\n\n".join(parts))


def _line(block: Block) -> str:
    line = _inline(block.markup, block.base) if block.markup else escape(block.text)
    return _LINE_SYNTAX.sub(r"\g<0>\\", line, count=1)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _table(rows: list[Block], header: tuple[str, ...]) -> str:
    body = [_cells(row) for row in rows]
    head = [escape(name) for name in header]
    if rows[0].text == CELL_SEPARATOR.join(header):
        head = body.pop(0)
    width = max(map(len, [head, *body]))
    lines = ([*cells, *[""] * (width - len(cells))] for cells in (head, ["---"] * width, *body))
    escaped = ([cell.replace("|", r"\|") for cell in cells] for cells in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in escaped)


def _cells(row: Block) -> list[str]:
    if not row.markup:
        return [escape(cell) for cell in row.text.split(CELL_SEPARATOR)]
    return [_inline(cell, row.base) for cell in CELL.split(row.markup)[1:]]


def _inline(markup: str, base: str) -> str:
    addresses = Addresses(base)
    markup = _POWER.sub("^", markup) if "<sup" in markup else markup
    simple = _TAG_AND_NAME.sub(lambda match: _simplified(match, addresses), markup)
    if "<" in simple:
        with suppress(RecursionError):  # markdownify's, at some 400 nested tags
            return " ".join(_converter().convert(simple).split())
    return escape(text_of(simple))


def _simplified(match: re.Match[str], addresses: Addresses) -> str:
    """The tag with a safe absolute address, if Markdown can express it; otherwise nothing."""
    tag, slash, name = match.group(0, 1, 2)
    if name in _STYLES:
        return f"<{slash}{_STYLES[name]}>"
    if name == "a":
        link = None if slash else addresses.link(attributes_of(tag).get("href", ""))
        return f'<a href="{_destination(link)}">' if link else f"<{slash}a>"
    if (name == "img" or name in _EMBEDS) and (picture := picture_of(tag, addresses)):
        address, alt = _destination(picture[0]), escape(picture[1])
        if name in _EMBEDS:
            return f'<a href="{address}">Embedded content</a>'
        return f'<img src="{address}" alt="{html.escape(alt)}">'
    return ""


def _destination(address: str) -> str:
    return quote(address, safe="%/:?#@!$&'*+,;=~[]").replace("&", "&amp;")


@cache
def _converter() -> MarkdownConverter:
    from markdownify import MarkdownConverter

    class Converter(MarkdownConverter):
        def escape(self, text: str, parent_tags: Any) -> str:
            """markdownify's own also escapes harmless signs, as in "R&D" and "snake_case"."""
            return escape(text)

        def convert_a(self, el: Any, text: str, parent_tags: Any) -> str:
            """Unlike markdownify's, keeps a link that has no words."""
            if not el.get("href") or (not text and "#" in el["href"]):
                return text
            if "code" in parent_tags:
                return f"{text} ({el['href']})"
            # Straight after an exclamation mark, a link would be read as a picture.
            lead = " " * (text.startswith(" ") or str(el.previous_sibling).endswith("!"))
            tail = " " * text.endswith(" ")
            return f"{lead}[{text.strip() or 'link'}]({el['href']}){tail}"

    return Converter()
