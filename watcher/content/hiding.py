"""Words within a line that the markup hides, in HTML as lexbor serialises it."""

from __future__ import annotations

import re
from functools import lru_cache

from msgspec.structs import replace

from watcher.content.inline import CELL, attributes_of, text_of
from watcher.content.patterns import deferred
from watcher.records import CELL_SEPARATOR, Block, BlockKind

_HIDDEN_STYLE = deferred(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_HIDING_CLASSES = frozenset(("hidden", "hide", "d-none", "is-hidden"))
_SHOWN_AT_SOME_WIDTH = deferred(r"\b(?:sm|md|lg|\d?xl)[:-]")
# Two patterns, since one that starts with a literal is searched for far sooner.
_CUES = (re.compile(r"hid(?:den|e)\b"), re.compile(r"none\b"))
_SPAN = deferred(r"<span( [^>]*)>((?:[^<]++|<(?!/?span)|<span[^>]*+>[^<]*+</span>){0,50}+)</span>")
_ELEMENT = deferred(
    r"<(data|a|b|i|em|strong|small|mark|font|label|button)( [^>]*?(?:hid|none)[^>]*+)>"
    r"(?:[^<]++|<(?!/\1>)){0,100}+</\1>"
)


@lru_cache(maxsize=1024)
def hides(attributes: str) -> bool:
    if "hid" not in attributes and "none" not in attributes:
        return False
    values = attributes_of(attributes)
    if "hidden" in values or _HIDDEN_STYLE.search(values.get("style", "")):
        return True
    classes = values.get("class", "")
    return not (_HIDING_CLASSES.isdisjoint(classes.split()) or _SHOWN_AT_SOME_WIDTH.search(classes))


def rename_hidden_spans(html: str) -> str:
    """The ends of spans are about to be dropped, so those that hide words become `<data>`."""
    parts, position = [], 0
    for cue in sorted(found.start() for pattern in _CUES for found in pattern.finditer(html)):
        start = html.rfind("<", max(position, cue - 1000), cue)
        if start >= 0 and (span := _SPAN.match(html, start)) and hides(span[1]):
            parts += [html[position:start], f"<data{span[1]}>{span[2]}</data>"]
            position = span.end()
    return "".join((*parts, html[position:])) if parts else html


def hidden_words(markup: str) -> str:
    return text_of(" ".join(found[0] for found in _ELEMENT.finditer(markup) if hides(found[2])))


def as_shown(block: Block) -> Block | None:
    """The block as a visitor sees it, if at all."""
    if not block.hidden:
        return block
    if block.hidden == block.text:
        return None
    markup = _ELEMENT.sub(lambda found: "" if hides(found[2]) else found[0], block.markup)
    cells = CELL.split(markup)[1:] if block.kind is BlockKind.ROW else [markup]
    text = CELL_SEPARATOR.join(map(text_of, cells))
    return replace(block, text=text, markup=markup) if text else None
