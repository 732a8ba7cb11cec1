"""Tells a document's format from its bytes, and hands it to that format's reader."""

from __future__ import annotations

import re

from watcher.content.decoding import decode
from watcher.content.document import Block, BlockKind, Document, Format, Source
from watcher.content.layout import Layout
from watcher.content.selecting import Selectors

_SNIFFED_LENGTH = 4096
_PROLOGUE = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+"
_WHOLE_PAGE = re.compile(rf"{_PROLOGUE}<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_HTML_TAG = re.compile(
    r"<(?:!doctype|html|head|body|title|meta|script|style|p|div|span|a|b|i|br|h[1-6]|table|[uo]l"
    r"|li|pre|img|main|nav|header|footer|section|article|form|font|center|frameset|iframe)[\s>/]",
    re.I,
)


def extract(source: Source, selectors: Selectors) -> Layout:
    """Every visible block of the source, with no chrome labelled but what selectors chose."""
    text, guessed_encoding = decode(source)
    if _is_html(text, source.content_type):
        from watcher.content.html import read_html

        layout = read_html(text, source.url, selectors)
    else:
        layout = Layout(_read_text(text))
    layout.document.guessed_encoding = guessed_encoding
    return layout


def _is_html(text: str, content_type: str) -> bool:
    """The header only settles what the bytes leave open: a fragment, or text that quotes a tag."""
    opening = text[:_SNIFFED_LENGTH]
    if _WHOLE_PAGE.match(opening):
        return True
    if "html" in content_type.lower():
        return opening.lstrip().startswith("<") or _HTML_TAG.search(text) is not None
    if content_type.lower().startswith("text/"):
        return False
    if opening.lstrip().startswith("<"):
        return _HTML_TAG.search(text) is not None
    return not content_type and re.search(r"</(?:body|html|p|div)>", text, re.I) is not None


def _read_text(text: str) -> Document:
    lines = (line.rstrip() for line in text.splitlines())
    return Document(format=Format.TEXT, blocks=[Block(BlockKind.CODE, x) for x in lines if x])
