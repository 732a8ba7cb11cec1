"""A page's OpenGraph product, in the shape of JSON-LD."""

from collections.abc import Iterable
from typing import Any

from selectolax.lexbor import LexborNode


def open_graph_tags(nodes: Iterable[LexborNode]) -> dict[str, str]:
    """The first value of each tag, by its name without `og:` and `product:`."""
    tags: dict[str, str] = {}
    for attribute in (node.attrs.sget for node in nodes if node.tag == "meta"):
        name = (attribute("property") or attribute("name")).lower()
        if name.startswith(("og:", "product:", "article:")) and (
            value := attribute("content").strip()
        ):
            tags.setdefault(name.removeprefix("og:").removeprefix("product:"), value)
    return tags


def open_graph_product(tags: dict[str, str]) -> dict[str, Any]:
    # A sale's price may stay in the page before and after its dates.
    is_on_sale = not any(name.startswith("sale_price_dates") for name in tags)
    sale_price = tags.get("sale_price:amount", "") if is_on_sale else ""
    offer = {
        "price": sale_price if sale_price.strip("0.,") else tags.get("price:amount"),
        "lowPrice": tags.get("price"),
        "priceCurrency": tags.get("price:currency") or tags.get("sale_price:currency"),
        "availability": tags.get("availability"),
    }
    return {"@type": "Product", "offers": offer}
