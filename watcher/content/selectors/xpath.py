"""Selects with lxml: XPath 1.0 in HTML, and XPath or CSS in XML."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any

from lxml import etree

from watcher.content.documents.json_text import canonical_json
from watcher.content.selectors.selection import Selection
from watcher.errors import UnreadableError, UsageError

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

Element = etree._Element

_LITERAL = re.compile(r"\"[^\"]*\"|'[^']*'")
_PREFIX = re.compile(r"([^\W\d][\w.-]*):(?!:)")
_CALL = re.compile(r"((?:[^\W\d][\w.-]*:)?[^\W\d][\w.-]*)\s*\(")
_KNOWN_CALL = re.compile(
    "last|position|count|id|(?:local-)?name|namespace-uri|string(?:-length)?|concat|starts-with"
    "|contains|substring(?:-before|-after)?|normalize-space|translate|boolean|not|true|false|lang"
    "|number|sum|floor|ceiling|round|text|node|comment|processing-instruction|and|or|div|mod"
)
_FAR_REACHING = re.compile(r"::|\[[^\]]*(?:/|\.\.)|\[[^\]]*\[")
_ONE_STEP_ASIDE = re.compile(r"\]\s*/(?:\w+-sibling|parent|ancestor)::")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_xpath(path: str) -> None:
    """Raises UsageError. libxml2 would report an unknown function only when it is called."""
    outline = _LITERAL.sub("''", path)
    unknown = [name for name in _CALL.findall(outline) if not _KNOWN_CALL.fullmatch(name)]
    try:
        if unknown or "$" in outline:
            raise ValueError(f"it has no {unknown[0]}()" if unknown else "it has no variables")
        _evaluate(etree.Element("html"), path, {})
    except (etree.XPathError, ValueError) as error:
        raise UsageError(
            f"{path!r} is not XPath 1.0 ({str(error).lower()}); "
            "write one like //span[@class='price']."
        ) from None


def may_be_slow(path: str) -> bool:
    """Whether it may walk much of the page for each element. libxml2 cannot be interrupted."""
    outline = _ONE_STEP_ASIDE.sub("]/", _LITERAL.sub("", path), count=1)
    return outline.count("//") > 2 or _FAR_REACHING.search(outline) is not None


def xpath_matches(root: Element, path: str, prefixes: dict[str, str]) -> list[Element | str]:
    try:
        result = _evaluate(root, path, prefixes)
    except etree.XPathError as error:
        raise UnreadableError(f"the XPath failed: {str(error).lower()}") from None
    if isinstance(result, float) and not math.isfinite(result):
        return []  # the number of something that is not there
    if not isinstance(result, list):
        return [result.strip() if isinstance(result, str) else canonical_json(result, indent=None)]
    found = [_element_or_text(item) for item in result]
    # The white space between elements is no match, unless it is all there is.
    return [item for item in found if not isinstance(item, str) or item] or found[:1]


def _evaluate(root: Element, path: str, prefixes: dict[str, str]) -> Any:
    # A prefix that the document does not declare matches nothing.
    undeclared = dict.fromkeys(_PREFIX.findall(_LITERAL.sub("''", path)), "urn:undeclared")
    undeclared.pop("xml", None)
    path = "/*" if path == "/" else path
    return etree.XPath(path, namespaces=undeclared | prefixes, smart_strings=False)(root)


def _element_or_text(item: Any) -> Element | str:
    if isinstance(item, Element):
        if isinstance(item.tag, str):
            return item
        item = item.text or ""  # a comment
    return " ".join((item[1] if isinstance(item, tuple) else item).split())


def browser_matches(root: LexborNode, path: str) -> Iterator[LexborNode | str]:
    top, originals = lxml_copy(root)
    return (x if isinstance(x, str) else originals[x] for x in xpath_matches(top, path, {}))


def lxml_copy(root: LexborNode) -> tuple[Element, dict[Element, LexborNode]]:
    """lxml's own HTML parser builds another tree than a browser's, so lexbor's is copied."""
    top = etree.HTMLParser().makeelement("html")
    originals = {top: root}
    waiting = [(top, root)]
    while waiting:
        element, node = waiting.pop()
        for name, value in node.attributes.items():
            with suppress(ValueError):  # a name that no XPath could spell
                element.set(name, _NOT_XML.sub(" ", value or ""))
        last = None
        for child in node.iter(include_text=True):
            if child.is_text_node:
                text = _NOT_XML.sub(" ", child.text_content or "")
                if last is None:
                    element.text = (element.text or "") + text
                else:
                    last.tail = (last.tail or "") + text
            elif child.is_element_node:
                last = _add_element(element, child.tag or "")
                originals[last] = child
                waiting.append((last, child))
            elif child.is_comment_node:
                last = etree.Comment()
                last.text = _NOT_XML.sub(" ", child.comment_content or "")
                element.append(last)
    return top, originals


def _add_element(parent: Element, tag: str) -> Element:
    try:
        return etree.SubElement(parent, tag)
    except ValueError:
        return etree.SubElement(parent, "unknown")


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
        return etree.fromstring(text.lstrip().encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"invalid XML: {error.msg}") from None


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
