"""Lists in OPML, as feed readers and outliners keep them."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import partial

from lxml import etree

from watcher.errors import UsageError
from watcher.importing.job import ImportedJob, read_job
from watcher.importing.rows import Row, fill_from_row

_NAMESPACE = "urn:site-watcher"
_OWN_COLUMNS = ("selector", "schedule", "scope", "settings")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


def read_opml(text: str) -> Iterator[ImportedJob]:
    # Many programs leave the & of an address bare. This also keeps any entity from expanding.
    data = _BARE_AMPERSAND.sub("&amp;", text.strip()).encode(errors="replace")
    try:
        root = etree.fromstring(data, etree.XMLParser(encoding="utf-8", resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise UsageError(
            f"The file is not valid OPML at line {error.lineno}; mend that line."
        ) from None
    for outline in root.iter("{*}outline"):
        row = _row(outline)
        if row["url"] or not len(outline):
            yield read_job(f"line {outline.sourceline}", partial(fill_from_row, row))


def _attributes(outline: etree._Element) -> dict[str, str]:
    return {str(k).rpartition("}")[2].lower(): str(v).strip() for k, v in outline.items()}


def _row(outline: etree._Element) -> Row:
    """The folders around an outline, and its categories, are its tags."""
    own = _attributes(outline)
    folders = [_attributes(each) for each in outline.iterancestors("{*}outline")][::-1]
    tags = [_title(each) for each in folders if not _address(each)]
    tags += [each.strip().removeprefix("/") for each in own.get("category", "").split(",")]
    row = {"url": _address(own), "name": _title(own), "tags": ",".join(tags)}
    # A feed has no pages below it.
    row["scope"] = "page" if own.get("xmlurl") else ""
    return row | {name: own[name] for name in _OWN_COLUMNS if name in own}


def _address(attributes: dict[str, str]) -> str:
    return next(filter(None, map(attributes.get, ("xmlurl", "url", "htmlurl"))), "")


def _title(attributes: dict[str, str]) -> str:
    return html.unescape(attributes.get("text") or attributes.get("title", ""))


def write_opml(rows: Sequence[Row]) -> bytes:
    root = etree.Element("opml", version="2.0", nsmap={"watcher": _NAMESPACE})
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "Watches"
    body = etree.SubElement(root, "body")
    for row in rows:
        tags = re.sub(r"(^|, )/", r"\1//", row["tags"])
        attributes = {"text": row["name"], "type": "link", "url": row["url"], "category": tags}
        attributes |= {f"{{{_NAMESPACE}}}{name}": row[name] for name in _OWN_COLUMNS}
        etree.SubElement(body, "outline", {k: v for k, v in attributes.items() if v})
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
