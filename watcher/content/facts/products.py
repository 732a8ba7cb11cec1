"""Finds the products among a page's items, each with its variants."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from watcher.content.facts.offers import Offer, code_of, offers_of
from watcher.content.facts.schema import Item, children, is_a, text

MOST_OFFERS = 5000
_RECOMMENDED = ("isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "isconsumablefor")
_VARIANTS = ("hasvariant", "model")
_TRAITS = ("color", "size", "material", "pattern", "startdate")
_LONGEST_NAME = 200


@dataclass
class Variant:
    """One thing that can be bought, from any number of sellers and in any currency."""

    name: str
    code: str
    url: str
    offers: list[Offer]
    condition: str = ""


@dataclass
class Product:
    name: str
    url: str
    is_listed: bool
    """It is an entry of an ItemList."""
    is_product: bool
    """Not an event, a course or a program, which have offers too."""
    variants: list[Variant] = field(default_factory=list)
    source: int = 0
    """0 for JSON-LD, 1 for microdata."""


def find_products(items: list[Item]) -> list[Product]:
    """Also those with no offer, which show that the page is not about the others."""
    found = list(_walk(items))
    others = {id(e) for item, _ in found for e in children(item, *_RECOMMENDED) if e is not item}
    members: defaultdict[int, dict[int, Item]] = defaultdict(dict)
    for item, _ in found:
        for variant in children(item, *_VARIANTS):
            members[id(item)][id(variant)] = variant
        for group in children(item, "isvariantof"):
            members[id(group)][id(item)] = item
    others.update(each for item, _ in found for each in members[id(item)] if each != id(item))
    products, allowance = [], MOST_OFFERS
    for item, entry in found:
        if id(item) in others or allowance <= 0:
            continue
        name = text(item, "name")[:_LONGEST_NAME] or text(entry or {}, "name")[:_LONGEST_NAME]
        product = Product(
            name, _url(item) or text(entry or {}, "url"), entry is not None, is_a(item, "product")
        )
        for each in (*members[id(item)].values(), item):
            if allowance <= 0 or (each is item and _has_price(product)):
                break
            offers = list(islice(offers_of(each), allowance))
            allowance -= len(offers) + (each is not item)
            own_name = name if each is item and product.is_product else _variant_name(name, each)
            product.variants += _variants(own_name, code_of(each), _url(each), offers)
        if not product.url and len(product.variants) == 1:
            product.url = product.variants[0].url
        products.append(product)
    return products


def _has_price(product: Product) -> bool:
    return any(offer.price for variant in product.variants for offer in variant.offers)


def _walk(items: list[Item]) -> Iterator[tuple[Item, Item | None]]:
    """Each product, with the entry or the list that holds it."""
    queue: deque[tuple[Item, Item | None]] = deque((item, None) for item in items)
    seen: set[int] = set()
    while queue:
        item, entry = queue.popleft()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if is_a(item, "offer") and not is_a(item, "catalog"):
            offered = next(iter(children(item, "itemoffered")), item)
            seen.add(id(offered))
            yield {**offered, "offers": [item]}, entry
        elif is_a(item, "product") or children(item, "offers") or _has_one_price(item):
            seen.update(map(id, children(item, "offers")))
            yield item, entry
            if is_a(item, "product"):
                continue
        for name in (each for each in item if each not in (*_RECOMMENDED, "offers")):
            for child in children(item, name):
                queue.append((child, child if name == "itemlistelement" else entry))


def _has_one_price(item: Item) -> bool:
    """Microdata may have a price that is in no offer."""
    return len(item.get("price", ())) == 1 and not is_a(item, "specification")


def _url(item: Item) -> str:
    address = text(item, "url")
    if not address and "/" in (identifier := text(item, "@id")):
        address = identifier
    return "" if address.startswith("#") else address


def _variant_name(group: str, variant: Item) -> str:
    name = _joined(group, text(variant, "name"))
    words = f" {' '.join(words_of(name))} "
    traits = [text(variant, trait)[:40] for trait in _TRAITS]
    missing = [each for each in traits if each and f" {' '.join(words_of(each))} " not in words]
    return f"{name} ({', '.join(missing)})" if missing else name


def words_of(name: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in name[:500].casefold()).split()


def _joined(product: str, variant: str) -> str:
    variant = variant[:_LONGEST_NAME]
    if not variant or variant == "Default Title":  # Shopify's name for an only variant.
        return product
    return variant if {*words_of(product)} <= {*words_of(variant)} else f"{product} ({variant})"


def _variants(name: str, code: str, url: str, offers: list[Offer]) -> list[Variant]:
    """Offers of several sellers are for one thing. One seller's are for its variants."""
    has_sellers = len({offer.seller for offer in offers} - {""}) > 1
    is_one = has_sellers or len({(each.name, each.code, each.url) for each in offers}) == 1
    if len({each.currency for each in offers}) == len(offers):
        is_one = is_one or len({(each.name, each.code) for each in offers}) == 1
    if not is_one and any(each.code for each in offers):
        # An offer with nothing of its own sums up the others.
        offers = [e for e in offers if e.code or e.name or e.condition or e.url not in ("", url)]
    variants: dict[tuple[str, ...], Variant] = {}
    for offer in offers:
        if has_sellers:
            identity = name, code, url
        elif is_one:
            identity = name, code or offer.code, url or min(each.url for each in offers[:50])
        else:
            identity = _joined(name, offer.name), offer.code, offer.url
        variant = Variant(*identity, [], offer.condition)
        variants.setdefault((*identity, offer.condition), variant).offers.append(offer)
    return list(variants.values())
