"""Selects in an XML document."""

from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import Any

from lxml import etree

from watcher.content.selectors.selection import Selection
from watcher.content.selectors.xpath import Element, xpath_matches
from watcher.errors import UnreadableError


def xml_matches(text: str, selection: Selection) -> Iterator[str]:
    root = _parse(text)
    path = selection.selector or "/*"
    if selection.selector_type == "css":
        path = _as_xpath(path)
    prefixes: dict[str, str] = {}
    for element in root.iter(etree.Element):
        for prefix, uri in element.nsmap.items():
            if prefix:
                prefixes.setdefault(prefix, uri)
        # XPath 1.0 has no way to name a default namespace.
        if element.prefix is None and "namespace-uri" not in path:
            element.tag = element.tag.rpartition("}")[2]
    lines_of = _markup_lines if selection.extract_as == "html" else _text_lines
    matches = xpath_matches(root, path, prefixes)
    if selection.ignored:
        _take_out(root, selection.ignored, prefixes)
        if any(isinstance(match, str) for match in matches):
            matches = xpath_matches(root, path, prefixes) or matches
        else:
            attached = set(root.iter())
            matches = [match for match in matches if match in attached] or matches
    for match in matches:
        yield match if isinstance(match, str) else "\n".join(lines_of(match))


def _take_out(root: Element, selectors: tuple[str, ...], prefixes: dict[str, str]) -> None:
    found: list[Element | str] = []
    for selector in selectors:
        with suppress(UnreadableError):  # It was written for the watch's HTML pages.
            found += xpath_matches(root, _as_xpath(selector), prefixes)
    for element in found:
        if not isinstance(element, str) and (parent := element.getparent()) is not None:
            # A comment is never read, and keeps the text that follows in its place.
            stand_in = etree.Comment()
            stand_in.tail = element.tail
            parent.replace(element, stand_in)


def _parse(text: str) -> Element:
    own_entities: Any = "internal"  # lxml's stubs know only True and False
    parser = etree.XMLParser(encoding="utf-8", no_network=True, resolve_entities=own_entities)
    try:
        root = etree.fromstring(text.lstrip().encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"invalid XML: {error.msg}") from None
    return root


def _as_xpath(selector: str) -> str:
    from cssselect import GenericTranslator, SelectorError

    try:
        return GenericTranslator().css_to_xpath(selector)
    except SelectorError:
        raise UnreadableError("this CSS selector does not work on XML; use an XPath") from None


def _pieces(element: Element) -> Iterator[Element | str]:
    """Its child elements and the text between them, as if it had no comments."""
    text = element.text or ""
    for child in element:
        if isinstance(child.tag, str):
            yield from (text, child)
            text = ""
        text += child.tail or ""
    yield text


def _text_lines(element: Element) -> Iterator[str]:
    """A line for each field; an element with words of its own is one run of text."""
    pieces = list(_pieces(element))
    if any(isinstance(piece, str) and piece.strip() for piece in pieces):
        lines = str(element.xpath("string()")).splitlines()
        yield from filter(None, (" ".join(line.split()) for line in lines))
    else:
        yield from (x for piece in pieces if not isinstance(piece, str) for x in _text_lines(piece))


def _markup_lines(element: Element) -> Iterator[str]:
    name = ":".join(filter(None, (element.prefix, etree.QName(element).localname)))
    attributes = "".join(f' {k!s}="{escape(str(v))}"' for k, v in sorted(element.items()))
    inner: list[str] = []
    for piece in _pieces(element):
        if not isinstance(piece, str):
            inner.extend(_markup_lines(piece))
        elif piece.strip():
            inner.append(escape(" ".join(piece.split()), quote=False))
    lines = [f"<{name}{attributes}>", *inner, f"</{name}>"]
    yield from lines if element.find("*") is not None else ["".join(lines)]
