"""Quick tests of whether a page's markup may state a price or stock."""

from __future__ import annotations

from typing import TYPE_CHECKING

from watcher.content.patterns import deferred

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

JSON_LD_TYPE = "application/ld"  # Some servers escape the plus that follows.
_JSON_LD = deferred(rf"{JSON_LD_TYPE}((?:[^<]++|<(?!/script))*+)")
_PROPERTY = deferred(r"""rop=(?<=item[pP]rop=)["']?[\w ]{0,40}(?:[pP]rice|availability)\b""")
_TAG = deferred(r""":(?:price|sale_price|availability)[:"'\s]""")
_ELEMENTS = (
    "script[type*=json],[itemprop*=rice],[itemprop*=availability],"
    "meta:is([property*=price],[property*=availability],[name*=price],[name*=availability])"
)


def has_microdata(html: str) -> bool:
    is_named = "itemprop=" in html or "itemProp=" in html  # Far quicker than the pattern.
    return is_named and _PROPERTY.search(html) is not None


def may_have_facts(html: str) -> bool:
    has_json_ld = any(map(speaks_of_offers, _JSON_LD.findall(html)))
    return has_json_ld or has_microdata(html) or _TAG.search(html) is not None


def has_fact_elements(tree: LexborHTMLParser) -> bool:
    """Several times quicker than a search of the markup."""
    return any(
        node.tag != "script"
        or (JSON_LD_TYPE in node.attrs.sget("type") and speaks_of_offers(node.text()))
        for node in tree.css(_ELEMENTS)
    )


def speaks_of_offers(script: str) -> bool:
    words = script.lower().replace("pricerange", "")  # as a restaurant has
    return "price" in words or "availability" in words
