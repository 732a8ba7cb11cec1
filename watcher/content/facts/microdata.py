"""A page's microdata, in the shape of JSON-LD."""

import re
from itertools import accumulate, islice
from typing import Any

import lxml.html
from extruct import MicrodataExtractor

from watcher.content.facts.schema import Limit
from watcher.numerals import DECIMAL_POINT

MOST_PROPERTIES = 25_000
"""Each counts once for each item around it. extruct's time grows with the square of this."""
_UNATTACHED_OFFERS = (
    "//*[contains(@itemtype, 'Offer')][not(@itemprop)]"
    "[ancestor::*[@itemscope][1][contains(@itemtype, 'Product')]]"
)
_MOST_REFERENCES = 20
_MOST_PIECES = 30
_THOUSANDS = re.compile(r"(?<=^[1-9])(\d{0,2})\.(?=\d{3}$)")
_STRUCK_OR_CODE = ("del", "s", "strike", "script", "style")


def microdata_values(html: str, passed: set[Limit]) -> list[Any]:
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root: Any = lxml.html.document_fromstring(html.encode(errors="replace"), parser)
    for element in list(root.iter(*_STRUCK_OR_CODE)):
        element.clear(keep_tail=True)
    root.set("itemscope", "")  # Some pages have properties and no item.
    for element in root.xpath("//*[@itemtype]"):
        element.set("itemscope", "")
    if _is_too_large(root):
        passed.add(Limit.MICRODATA)
        return []
    for offer in root.xpath(_UNATTACHED_OFFERS):
        offer.set("itemprop", "offers")
    for cents in root.xpath("//*[@itemprop='price']/sup"):
        if re.fullmatch(r"\d\d", cents.text or ""):
            cents.text = DECIMAL_POINT + cents.text
    references = root.xpath("//@itemref")
    if len(" ".join(references).split()) > _MOST_REFERENCES:
        for reference in references:
            reference.getparent().set("itemref", "")
    for element in root.xpath("//*[@itemprop][not(@itemscope)]"):
        _spell_out_value(element)
    try:
        items = MicrodataExtractor(add_html_node=True).extract_items(root, "")
        return [_as_json_ld(item) for item in items]
    except RecursionError:
        passed.add(Limit.MICRODATA)
        return []


def _is_too_large(root: Any) -> bool:
    items = root.xpath("//*[@itemscope]")
    sizes = (item.xpath("count(descendant::*[@itemprop or @itemscope])") for item in items)
    return any(total > MOST_PROPERTIES for total in accumulate(sizes))


def _spell_out_value(element: Any) -> None:
    """Shops put values in other attributes than the standard names for each tag."""
    name = element.get("itemprop")
    address = None if "name" in name or "price" in name else element.get("href")
    value = element.get("content") or address or element.get("value")
    if not value:
        value = _text(element)
        if "price" in name.lower():  # In text for people, 1.299 is over a thousand.
            value = _THOUSANDS.sub(r"\1", value)
    element.set("content", "".join(filter(str.isprintable, " ".join(value.split()))))
    # extruct reads `content` from any tag that the standard has no rule for.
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
    if "url" not in item and ("offers" in item or "price" in item):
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
