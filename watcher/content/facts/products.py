"""Finds the products among a page's items, each with its variants."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from watcher.content.facts.offers import Offer, code_of, offers_of
from watcher.content.facts.schema import MOST_OFFERS, Item, Limit, children, is_a, text

_RECOMMENDED = ("isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "isconsumablefor")
_VARIANTS = ("hasvariant", "model")
_TRAITS = ("color", "size", "material", "pattern", "startdate")
_LONGEST_NAME = 200


class Syntax(Enum):
    JSON_LD = auto()
    MICRODATA = auto()
    OPEN_GRAPH = auto()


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
    code: str
    url: str
    is_listed: bool
    """It is an entry of an ItemList."""
    is_product: bool
    """Not an event, a course or a program, which have offers too."""
    is_main: bool
    """The page names it as its `mainEntity`."""
    has_address: bool
    """`url` is its own, and not only its offer's."""
    syntax: Syntax
    variants: list[Variant] = field(default_factory=list)


def find_products(items: list[Item], syntax: Syntax, passed: set[Limit]) -> list[Product]:
    """Also those with no offer, which show that the page is not about the others."""
    found = list(islice(_walk(items), MOST_OFFERS))
    mains = [children(item, "mainentity") for item in (*items, *_graphs(items))]
    main = {id(each[0]) for each in mains if len(each) == 1}
    others = {id(each) for _, each in _linked(found, *_RECOMMENDED)}
    members: defaultdict[int, dict[int, Item]] = defaultdict(dict)
    groups = [(group, variant) for variant, group in _linked(found, "isvariantof")]
    for group, variant in (*_linked(found, *_VARIANTS), *groups):
        members[id(group)][id(variant)] = variant
    others.update(each for item, _ in found for each in members[id(item)])
    products, allowance = [], MOST_OFFERS
    for item, entry in found:
        if id(item) in others:
            continue
        url = _url(item) or text(entry or {}, "url")
        product = Product(
            name=(text(item, "name") or text(entry or {}, "name"))[:_LONGEST_NAME],
            code=code_of(item),
            url=url,
            is_listed=entry is not None,
            is_product=is_a(item, "product"),
            is_main=id(item) in main,
            has_address=bool(url),
            syntax=syntax,
        )
        for each in (*members[id(item)].values(), item):
            # A group's own offer only sums up those of its variants.
            if allowance <= 0 or (each is item and _has_price(product)):
                break
            offers = list(islice(offers_of(each), allowance))
            allowance -= len(offers)
            offers = [offer for offer in offers if offer.price or offer.availability]
            is_whole = each is item and product.is_product
            name = product.name if is_whole else _variant_name(product.name, each)
            product.variants += _variants(name, code_of(each), _url(each), offers)
        if not product.url and len(product.variants) == 1:
            product.url = product.variants[0].url
        products.append(product)
    if allowance <= 0 or len(found) == MOST_OFFERS:
        passed.add(Limit.OFFERS)
    return products


def _linked(found: list[tuple[Item, Item | None]], *names: str) -> list[tuple[Item, Item]]:
    pairs = ((item, each) for item, _ in found for each in children(item, *names))
    return [(item, each) for item, each in islice(pairs, MOST_OFFERS) if each is not item]


def _graphs(items: list[Item]) -> list[Item]:
    return [each for item in items for each in children(item, "@graph")]


def _has_price(product: Product) -> bool:
    return any(offer.price for variant in product.variants for offer in variant.offers)


def _walk(items: list[Item]) -> Iterator[tuple[Item, Item | None]]:
    """Each product, with the entry or the list that holds it."""
    stack: list[tuple[Item, Item | None]] = [(item, None) for item in reversed(items)]
    seen: set[int] = set()
    while stack:
        item, entry = stack.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if offered_apart := _offered_apart(item):
            is_list = len(offered_apart) > 1
            stack += [(each, each if is_list else entry) for each in reversed(offered_apart)]
        elif is_a(item, "offer") and not is_a(item, "catalog"):
            offered = next(iter(children(item, "itemoffered")), item)
            seen.add(id(offered))
            yield {**dict(islice(offered.items(), 100)), "offers": [item]}, entry
        elif is_a(item, "product") or children(item, "offers") or _has_one_price(item):
            seen.update(map(id, children(item, "offers")))
            yield item, entry
            if is_a(item, "product"):
                continue
        for name in (each for each in reversed(item) if each not in (*_RECOMMENDED, "offers")):
            for child in reversed(children(item, name)):
                stack.append((child, child if name == "itemlistelement" else entry))


def _offered_apart(item: Item) -> list[Item]:
    """An offer with no price may only wrap products that have offers of their own."""
    offers = [item, *children(item, "offers")]
    if any(text(offer, "price") for offer in offers):
        return []
    offered = [each for offer in offers for each in children(offer, "itemoffered")]
    return [each for each in offered if each is not item and children(each, "offers")]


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
    words = spaced_words(name)
    traits = [text(variant, trait)[:40] for trait in _TRAITS]
    missing = [each for each in traits if each and spaced_words(each) not in words]
    return f"{name} ({', '.join(missing)})" if missing else name


def words_of(name: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in name[:500].casefold()).split()


def spaced_words(name: str) -> str:
    """With a space at each end, so that `in` finds only whole words."""
    return f" {' '.join(words_of(name))} "


def _joined(product: str, variant: str) -> str:
    variant = variant[:_LONGEST_NAME]
    if not variant or variant == "Default Title":  # Shopify's name for an only variant.
        return product
    return variant if {*words_of(product)} <= {*words_of(variant)} else f"{product} ({variant})"


def _variants(name: str, code: str, url: str, offers: list[Offer]) -> list[Variant]:
    """Offers of several sellers are for one thing. One seller's are for its variants."""
    sellers = {offer.seller for offer in offers}
    has_sellers = 1 < len(sellers) == len({(offer.seller, offer.code) for offer in offers})
    has_sellers = has_sellers and len(sellers - {""}) > 1
    urls = {offer.url for offer in offers} - {""}
    # Each currency may have an address.
    is_at_one = len(urls) <= 1 or len({each.currency for each in offers}) == len(offers)
    is_one = has_sellers or (is_at_one and len({(e.name, e.code) for e in offers}) == 1)
    if not is_one and any(each.code for each in offers):
        # An offer with nothing of its own sums up the others.
        offers = [e for e in offers if e.code or e.name or e.condition or e.url not in ("", url)]
    if is_one and not has_sellers:
        code, url = code or offers[0].code, url or min(urls, default="")
    variants: dict[tuple[str, ...], Variant] = {}
    for offer in offers:
        own = _joined(name, offer.name), offer.code, offer.url
        identity = (name, code, url) if is_one else own
        variant = Variant(*identity, [], offer.condition)
        variants.setdefault((*identity, offer.condition), variant).offers.append(offer)
    return list(variants.values())
