"""Quick tests of whether a page's markup may state a price or stock."""

from watcher.content.patterns import deferred

JSON_LD_TYPE = "application/ld"  # Some servers escape the plus that follows.
_JSON_LD = deferred(rf"{JSON_LD_TYPE}((?:[^<]++|<(?!/script))*+)")
_PROPERTY = deferred(r"""rop=(?<=item[pP]rop=)["']?[\w ]{0,40}(?:[pP]rice|availability)\b""")
_TAG = deferred(r""":(?:price|sale_price|availability)[:"'\s]""")


def has_microdata(html: str) -> bool:
    return _PROPERTY.search(html) is not None


def may_have_facts(html: str) -> bool:
    start = html.find(JSON_LD_TYPE)  # Several times quicker than the pattern.
    scripts = " ".join(_JSON_LD.findall(html, start)).lower() if start >= 0 else ""
    scripts = scripts.replace("pricerange", "")  # as a restaurant has
    has_json_ld = "price" in scripts or "availability" in scripts
    return has_json_ld or has_microdata(html) or _TAG.search(html) is not None
