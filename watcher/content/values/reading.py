"""Reads a selection's value from what a fetch returned."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable

from watcher.content.decoding import decode
from watcher.content.document import Source
from watcher.content.formats import extract
from watcher.content.json_text import canonical_json, parse_json
from watcher.content.selecting import Selectors
from watcher.content.values.limits import within_limits
from watcher.content.values.selection import Selection
from watcher.errors import UnreadableError

_SNIFFED_LENGTH = 4096
_INDENT = 2
_ROOT = re.compile(r"(?:<\?[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+)?([\w:-]+)", re.I | re.S)
_BINARY = re.compile("[\x00-\x08\x0e-\x1a]")
_LOOKS_LIKE_JSON = re.compile(r'true|false|null|-?\d+(?:\.\d+)?(?:e[+-]\d+)?|["\[{].*["\]}]', re.S)


def select(source: Source, selection: Selection, *, quoted: bool = False) -> str | None:
    """The value; None if nothing matches. Raises UnreadableError if the source cannot be read.

    With `quoted`, a JSON string that reads like another value keeps its quotes, so that
    `"40"` is told from `40`.
    """
    matches = within_limits(_matches(source, selection, quoted))
    return selection.join_with.join(matches) if matches else None


def _matches(source: Source, selection: Selection, quoted: bool) -> Iterable[str]:
    text, _ = decode(source)
    kind, selector = selection.selector_type, selection.selector or ""
    if kind == "jsonpath":
        from watcher.content.values.json_path import path_matches

        return (_json_match(match, quoted) for match in path_matches(parse_json(text), selector))
    if kind == "regex":
        from watcher.content.values.patterns import pattern_matches

        return pattern_matches(text, selector)
    if selection.mode == "json":
        return [canonical_json(parse_json(text), indent=_INDENT)]
    is_markup = selection.extract_as == "html" and text.lstrip().startswith("<")
    if kind == "wholeBody" and not is_markup:
        return [_whole_body(source, text)]
    if _is_xml(text, source.content_type):
        from watcher.content.values.xml_values import xml_matches

        return xml_matches(text, selection)
    from watcher.content.values.html_values import html_matches

    return html_matches(text, source.url, selection)


def _json_match(match: object, quoted: bool) -> str:
    if not isinstance(match, str) or (quoted and _LOOKS_LIKE_JSON.fullmatch(match)):
        return canonical_json(match, indent=_INDENT)
    return match.encode(errors="backslashreplace").decode()


def _whole_body(source: Source, text: str) -> str:
    is_pdf = source.body.lstrip().startswith(b"%PDF-")
    if not is_pdf and len(_BINARY.findall(text, 0, _SNIFFED_LENGTH)) > min(len(text) // 100, 8):
        return _digest(source.body)
    is_declared_json = "json" in source.content_type.lower()
    if is_declared_json or text.lstrip().startswith(("{", "[")):
        try:
            return canonical_json(parse_json(text), indent=_INDENT)
        except UnreadableError:
            if source.content_type.partition(";")[0].strip().lower().endswith(("/json", "+json")):
                raise
    document = extract(source, Selectors()).document
    if is_pdf and document.format == "text":
        return _digest(source.body)
    return "\n".join(block.text for block in document.blocks if block.text)


def _digest(body: bytes) -> str:
    return f"{len(body):,} bytes, SHA-256 {hashlib.sha256(body).hexdigest()}"


def _is_xml(text: str, content_type: str) -> bool:
    """Feeds are often served as HTML, and XHTML is read as HTML."""
    opening = text[:_SNIFFED_LENGTH].lstrip()
    root = _ROOT.match(opening)
    if root and root[1].lower() == "html":
        return False
    if root and root[1] in ("rss", "feed", "urlset", "sitemapindex"):
        return True
    is_declared = "xml" in content_type.lower() and "html" not in content_type.lower()
    return opening.startswith("<" if is_declared else "<?xml")
