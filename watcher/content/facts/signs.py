"""Quick tests of whether a page's markup may state a price or stock."""

from watcher.content.patterns import deferred

_JSON_LD = deferred(r"ld\+json((?:[^<]++|<(?!/script))*+)")
_PROPERTY = deferred(r"""itemprop=["']?[\w ]{0,40}(?:[pP]rice|availability)\b""")
_TAG = deferred(r""":(?:price|sale_price|availability)[:"'\s]""")


def has_microdata(html: str) -> bool:
    return _PROPERTY.search(html) is not None


def may_have_facts(html: str) -> bool:
    scripts = " ".join(_JSON_LD.findall(html)).lower().replace("pricerange", "")
    has_json_ld = "price" in scripts or "availability" in scripts
    return has_json_ld or has_microdata(html) or _TAG.search(html) is not None
