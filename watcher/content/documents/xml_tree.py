"""XML as the same kind of tree that JSON gives. Nothing is fetched and no entity is expanded."""

from collections import defaultdict

from lxml import etree

from watcher.content.documents.data import IDS, check_size
from watcher.errors import TooLargeError

MAX_DEPTH = 256

_XHTML = "{http://www.w3.org/1999/xhtml}"
_RECORDS = frozenset(("item", "entry", "url", "sitemap"))


def parse_xml(text: str) -> dict[str, object] | None:
    """None for XHTML, and for what is not well formed or declares entities.

    >>> parse_xml('<a xmlns="urn:x" n="1"><b> two </b></a>')
    {'a': {'@n': '1', 'b': 'two'}}
    """
    if "<!ENTITY" in text:
        return None
    check_size(blocks=text.count("</") + text.count("/>"))
    try:
        root = etree.fromstring(text.lstrip().encode(errors="replace"), _parser(recover=False))
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:  # libxml2 has no code for this alone
            raise _too_deep() from None
        return None
    if root.tag.startswith(_XHTML) or local_name(root.tag).lower() == "html":
        return None
    return {local_name(root.tag): _value(root, 1)}


def parse_leniently(body: bytes) -> etree._Element:
    """As much of the tree as can be made out."""
    root = etree.fromstring(body, _parser(recover=True))
    if root.xpath("/*" * (MAX_DEPTH + 1)):
        raise _too_deep()
    return root


def _parser(*, recover: bool) -> etree.XMLParser:
    return etree.XMLParser(
        encoding="utf-8",
        recover=recover,
        resolve_entities=False,
        no_network=True,
        huge_tree=True,  # or a text of over 10 MB would count as a syntax error
        remove_comments=True,
        remove_pis=True,
    )


def _too_deep() -> TooLargeError:
    return TooLargeError(f"the XML is nested more than {MAX_DEPTH} levels deep")


def local_name(name: object) -> str:
    return str(name).rpartition("}")[2]


def _value(element: etree._Element, depth: int) -> object:
    if depth > MAX_DEPTH:
        raise _too_deep()
    children = [child for child in element if isinstance(child.tag, str)]
    own = "".join([element.text or "", *(child.tail or "" for child in element)])
    has_text = bool(own.strip()) or len(children) < len(element)
    text = " ".join("".join(map(str, element.itertext())).split()) if has_text else ""
    if not children and not element.attrib:
        return text
    found: dict[str, list[object]] = defaultdict(list)
    for name, attribute in element.attrib.items():
        found[f"@{local_name(name)}"].append(attribute)
    for child in children:
        # Words inside a sentence are in its text already.
        if not has_text or len(child) or child.attrib:
            found[local_name(child.tag)].append(_value(child, depth + 1))
    if text:
        found["#text"].append(text)
    return {name: each if _is_list(name, each) else each[0] for name, each in found.items()}


def _is_list(name: str, values: list[object]) -> bool:
    """A record that is alone today must be the same record once it has a sibling."""
    first = values[0]
    if len(values) > 1 or not isinstance(first, dict):
        return len(values) > 1
    return name in _RECORDS or any(key.lstrip("@") in IDS for key in first)
