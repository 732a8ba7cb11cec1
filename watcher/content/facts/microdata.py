"""A page's microdata, in the shape of JSON-LD."""

import re
from itertools import islice
from typing import Any

import lxml.html
from extruct import MicrodataExtractor

MOST_PROPERTIES = 10_000
_MOST_REFERENCES = 20
_MOST_PIECES = 30
_THOUSANDS = re.compile(r"(?<=^[1-9])(\d{0,2})\.(?=\d{3}$)")
_HIDDEN_OR_STRUCK = ("del", "s", "strike", "script", "style")


def microdata_values(html: str) -> list[Any]:
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root: Any = lxml.html.document_fromstring(html.encode(errors="replace"), parser)
    for element in list(root.iter(*_HIDDEN_OR_STRUCK)):
        element.clear(keep_tail=True)
    # extruct's time grows with the square of these numbers.
    if root.xpath("count(//*[@itemprop or @itemscope])") > MOST_PROPERTIES:
        return []
    references = root.xpath("//@itemref")
    if len(" ".join(references).split()) > _MOST_REFERENCES:
        for reference in references:
            reference.getparent().set("itemref", "")
    for element in root.xpath("//*[@itemtype]"):
        element.set("itemscope", "")
    for element in root.xpath("//*[@itemprop][not(@itemscope)]"):
        _spell_out_value(element)
    root.set("itemscope", "")  # Some pages have properties and no item.
    try:
        items = MicrodataExtractor(add_html_node=True).extract_items(root, "")
        return [_as_json_ld(item) for item in items]
    except RecursionError:
        return []


def _spell_out_value(element: Any) -> None:
    """Shops put values in other attributes than the standard names for each tag."""
    name = element.get("itemprop")
    address = None if "name" in name else element.get("href")
    value = element.get("content") or address or element.get("value")
    if not value:
        value = _text(element)
        if "price" in name.lower():  # In text for people, 1.299 is over a thousand.
            value = _THOUSANDS.sub(r"\1", value)
    element.set("content", "".join(filter(str.isprintable, " ".join(value.split()))))
    element.tag = "a-property" if element.tag == "a" else "meta"


def _text(element: Any) -> str:
    return " ".join("".join(islice(element.itertext(), _MOST_PIECES))[:2000].split())


def _as_json_ld(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_json_ld(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "properties" not in value:
        return value.get("value")
    item = {name: _as_json_ld(each) for name, each in value["properties"].items()}
    if "url" not in item and "offers" in item:
        item["url"] = _link_named(item.get("name"), value["htmlNode"])
    return {"@type": value.get("type"), **item}


def _link_named(name: object, card: Any) -> str | None:
    """A card seldom marks its link."""
    if not name or not isinstance(name, str):
        return None
    links = islice(card.iter("a", "a-property"), 5)
    return next(
        (a.get("href") for a in (*card.iterancestors("a"), *links) if name in _text(a)), None
    )
