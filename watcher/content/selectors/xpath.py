"""XPath 1.0, on XML and on the tree that a browser builds for HTML."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lxml import etree

from watcher.content.documents.json_text import canonical_json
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
    """libxml2 finds some mistakes only when a page leads it to them."""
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


def reaches_far(path: str) -> bool:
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
    top, originals = _mirror(root)
    return (x if isinstance(x, str) else originals[x] for x in xpath_matches(top, path, {}))


def _mirror(root: LexborNode) -> tuple[Element, dict[Element, LexborNode]]:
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
