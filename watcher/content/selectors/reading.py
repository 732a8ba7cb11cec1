"""Reads a selection's value from what a fetch returned."""

import hashlib
import re
from collections.abc import Iterable

from watcher.content.documents.json_text import canonical_json, parse_json
from watcher.content.formats import decode, extract, is_office_file, is_pdf
from watcher.content.gzipped import gunzipped
from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.content.html.selecting import Selectors
from watcher.content.selectors.images import image_value
from watcher.content.selectors.selection import Selection
from watcher.errors import UnreadableError
from watcher.records import Format, Source
from watcher.subprocesses import WorkerProcess

_SNIFFED_LENGTH = 4096
_INDENT = 2
_UTF8_HTML = "text/html; charset=utf-8"
_ROOT = re.compile(r"(?:<\?[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+)?([\w:-]+)", re.I | re.S)
_JSON_TYPE = re.compile(r"[^;]*[/+]json\s*(?:;|$)", re.I)
_LOOKS_LIKE_JSON = re.compile(r'true|false|null|-?\d+(?:\.\d+)?(?:e[+-]\d+)?|["\[{].*["\]}]', re.S)
XPATH_SECONDS = 20.0
MOST_MATCHES = 1_000_000
LONGEST_VALUE = 100_000_000


def select(source: Source, selection: Selection, *, quoted: bool = False) -> str | None:
    """The value; None if nothing matches. Raises UnreadableError if the source cannot be read.

    With `quoted`, a JSON string that reads like another value keeps its quotes, so that
    `"40"` is told from `40`.
    """
    source = gunzipped(source)
    if selection.is_image:
        return image_value(source.body)
    if _needs_time_limit(selection):
        try:
            with WorkerProcess() as worker:
                return worker.call(_select, source, selection, quoted, seconds=XPATH_SECONDS)
        except TimeoutError:
            raise UnreadableError(f"the XPath took more than {XPATH_SECONDS:g} seconds") from None
    return _select(source, selection, quoted)


def selected_markup(source: Source, selection: Selection) -> Source | None:
    """The page, or the part of one, that a value is the text of. None for any other value."""
    if selection.selector_type in ("jsonpath", "regex") or selection.extract_as != "text":
        return None
    text, _ = decode(source)
    if selection.mode == "json" or _is_xml(text, source.content_type):
        return None
    if selection.selector_type == "wholeBody":
        return None if text.lstrip().startswith(("{", "[", "%PDF", "PK\x03")) else source
    from watcher.content.selectors.html_values import html_fragment

    # `select` has shown that the selector is not too slow for this page.
    return Source(html_fragment(text, selection).encode(errors="replace"), source.url, _UTF8_HTML)


def is_markup(source: Source) -> bool:
    return decode(source)[0].lstrip().startswith("<")


def _needs_time_limit(selection: Selection) -> bool:
    if selection.selector_type != "xpath":
        return False
    from watcher.content.selectors.xpath import may_be_slow

    return may_be_slow(selection.selector or "")


def _select(source: Source, selection: Selection, quoted: bool) -> str | None:
    # Matches can hold one another, so together they can be far larger than their page.
    matches, length = [], 0
    for match in _matches(source, selection, quoted):
        matches.append(match)
        length += len(match)
        if len(matches) > MOST_MATCHES:
            raise UnreadableError(f"the selector has more than {MOST_MATCHES:,} matches")
        if length > LONGEST_VALUE:
            raise UnreadableError(f"the value has more than {LONGEST_VALUE:,} characters")
    return selection.join_with.join(matches) if matches else None


def _matches(source: Source, selection: Selection, quoted: bool) -> Iterable[str]:
    text, _ = decode(source)
    kind, selector = selection.selector_type, selection.selector or ""
    if kind == "jsonpath":
        from watcher.content.selectors.json_values import json_matches

        return (_json_match(match.value, quoted) for match in json_matches(text, selector))
    if kind == "regex":
        from watcher.content.selectors.patterns import pattern_matches

        if is_pdf(source.body) or is_office_file(source.body):
            text = _whole_body(source, text, ())
        return pattern_matches(text, selector)
    if selection.mode == "json":
        return [canonical_json(parse_json(text), indent=_INDENT)]
    if kind == "wholeBody" and not (selection.extract_as == "html" and is_markup(source)):
        return [_whole_body(source, text, selection.ignored)]
    if _is_xml(text, source.content_type):
        from watcher.content.selectors.xpath import xml_matches

        return xml_matches(text, selection)
    from watcher.content.selectors.html_values import html_matches

    return html_matches(text, source.url, selection)


def _json_match(match: object, quoted: bool) -> str:
    if not isinstance(match, str) or (quoted and _LOOKS_LIKE_JSON.fullmatch(match)):
        return canonical_json(match, indent=_INDENT)
    return match.encode(errors="backslashreplace").decode()


def _whole_body(source: Source, text: str, ignored: tuple[str, ...]) -> str:
    is_sent_as_json = _JSON_TYPE.match(source.content_type)
    if is_sent_as_json or text.lstrip().startswith(("{", "[")):
        try:
            return canonical_json(parse_json(text), indent=_INDENT)
        except UnreadableError:
            if is_sent_as_json:
                raise
    document = extract(source, Selectors(ignored)).document()
    if document.format is Format.BINARY:
        return f"{len(source.body):,} bytes, SHA-256 {hashlib.sha256(source.body).hexdigest()}"
    kept = (block for block in document.blocks if block.chrome != IGNORE_SELECTOR)
    return "\n".join(block.text for block in kept if block.text)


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
