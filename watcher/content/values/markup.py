"""An element's markup, in one spelling, without what a build or a framework made up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from watcher.content.values.generated import steady_attributes

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_INLINE = re.compile(
    "a|abbr|b|bd[io]|big|button|cite|code|data|del|dfn|em|font|i|img|input|ins|kbd|label|mark|q|s"
    "|samp|small|span|strike|strong|su[bp]|time|tt|u|var|wbr"
)
# The parser leaves no NUL in a page, so these cannot be mistaken for its text.
_LINE = "\0|"
_TRIM = "\0-"


def normal_markup(root: LexborNode) -> str:
    """Each block-level element starts a line, so that a difference is a few lines."""
    text = " ".join("".join(_pieces(root)).split())
    text = re.sub(f" ?(?:{_TRIM} ?)+", "", text)
    return "\n".join(filter(None, (line.strip() for line in text.split(_LINE))))


def _pieces(root: LexborNode) -> Iterator[str]:
    waiting: list[LexborNode | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield escape(node.text_content or "", quote=False)
        elif node.is_element_node and (node is root or node.tag not in ("script", "style")):
            tag = node.tag or ""
            attributes = steady_attributes(node.attributes)
            written = "".join(f' {name}="{_quoted(value)}"' for name, value in attributes)
            opening, closing = f"<{tag}{written}>", "" if _VOID.fullmatch(tag) else f"</{tag}>"
            if not _INLINE.fullmatch(tag):
                opening, closing = f"{_LINE}{opening}{_TRIM}", f"{_TRIM}{closing}{_LINE}"
            yield opening
            waiting.append(closing)
            waiting.extend(reversed(list(node.iter(include_text=True))))


def _quoted(value: str) -> str:
    return escape(value, quote=False).replace('"', "&quot;")
