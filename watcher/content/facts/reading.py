"""Reads a page's facts: those of its own product, or else of all that it lists."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.facts.json_ld import parse_scripts, script_texts
from watcher.content.facts.open_graph import open_graph_product, open_graph_tags
from watcher.content.facts.products import Product, Variant, find_products, words_of
from watcher.content.facts.schema import items_of, text
from watcher.content.facts.signs import has_microdata
from watcher.content.facts.variants import facts_of
from watcher.content.html.inline import Addresses
from watcher.content.html.selecting import SelectorMarks, without_marks
from watcher.records import Document
from watcher.records.facts import Fact
from watcher.urls import fetch_address, page_key


@dataclass
class _Page:
    addresses: list[str]
    heading: str
    titles: list[str]

    def is_at(self, url: str) -> bool:
        """The host may be a mirror's, and a query may choose a variant."""
        path, query = _place(url)
        places = map(_place, self.addresses)
        return any(path == own and (query <= pairs or pairs <= query) for own, pairs in places)

    def likeness(self, product: Product) -> int:
        """How sure it is that the page is about the product. 0 if nothing says so."""
        name = _spaced(product.name)
        is_heading = bool(name.strip()) and name == _spaced(self.heading)
        is_in_title = bool(name.strip()) and any(name in _spaced(each) for each in self.titles)
        if product.url and self.is_at(product.url):
            return 0 if product.is_listed and not is_heading else 2
        if product.is_listed:
            return 0
        if product.url:
            return int(is_heading and is_in_title)
        return 2 if is_heading else int(is_in_title or _are_alike(product.name, self.heading))


def read_facts(
    html: str,
    tree: LexborHTMLParser,
    url: str,
    addresses: Addresses,
    fields: Document,
    marks: SelectorMarks | None,
) -> tuple[Fact, ...]:
    nodes = [n for n in tree.css("script,meta") if not (marks and marks.is_ignored(n))]
    tags = open_graph_tags(nodes)
    h1 = tree.css_first("h1")
    heading, *titles = (
        text({"name": [without_marks(each)]}, "name")[:200]
        for each in (h1.text(separator=" ") if h1 else "", tags.get("title", ""), fields.title)
    )
    page = _Page([url, fields.canonical or url], heading, titles)
    stated = _products([open_graph_product(tags)], addresses.link)[0]

    own: list[Product] = []
    others: list[list[Product]] = []
    for source, values in enumerate(_sources(html, tree, nodes, marks)):
        products = _products(values, addresses.link)
        for product in products:
            product.source = source
        own += _own(products, page, is_only_source=not own)
        others.append([each for each in products if each.variants])
        if _is_complete(own):
            break  # This spares the parse for microdata.
    is_listed = any(each.is_listed for products in others for each in products)
    is_product_page = tags.get("type", "").lower() in ("product", "og:product", "product.item")
    currency = next((o.currency or "" for v in stated.variants for o in v.offers), "")
    if is_listed and _is_category(own):
        others = [[each for each in products if each.is_listed] for products in others]
    elif own or stated.variants or (is_product_page and not is_listed):
        name = next(filter(None, (*(each.name for each in own), titles[0], heading, titles[1])), "")
        variants = _merged([*own, stated])
        for variant in variants:
            variant.name = variant.name or name or "Product"
        return tuple(facts_of(variants, currency, is_listing=False))
    listed = [
        variant
        for product in max(others, key=len)
        if product.name and (product.is_product or product.is_listed or product.url)
        for variant in product.variants
    ]
    return tuple(facts_of(listed, currency, is_listing=True))


def _sources(
    html: str, tree: LexborHTMLParser, nodes: list[LexborNode], marks: SelectorMarks | None
) -> Iterator[list[Any]]:
    yield list(parse_scripts(script_texts(nodes)))
    if has_microdata(html):
        from watcher.content.facts.microdata import microdata_values

        for node in tree.css("[itemprop]") if marks else ():
            if marks and marks.is_ignored(node):
                del node.attrs["itemprop"]
        yield microdata_values(without_marks(tree.html or ""))


def _products(values: list[Any], link: Callable[[str], str | None]) -> list[Product]:
    def address(url: str) -> str:
        resolved = link(url) if url else None
        return fetch_address(resolved) if resolved and resolved.startswith("http") else ""

    products = find_products(items_of(values))
    for product in products:
        product.url = address(product.url)
        for variant in product.variants:
            variant.url = address(variant.url) or product.url
    return products


def _own(products: list[Product], page: _Page, *, is_only_source: bool) -> list[Product]:
    """The descriptions of the page's own product."""
    scores = [page.likeness(each) if each.variants or each.is_product else 0 for each in products]
    if best := max(scores, default=0):
        return [each for each, score in zip(products, scores, strict=True) if score == best]
    unlinked = [each for each in products if not each.is_listed and not each.url]
    # A lone product that leads nowhere else is the page's, whatever its name.
    lone = [each for each in unlinked if each.is_product] or [e for e in unlinked if not e.name]
    is_one = len({each.name for each in lone}) == 1 and (len(lone) == 1 or bool(lone[0].name))
    return lone if is_one and (is_only_source or not lone[0].name) else []


def _is_complete(own: list[Product]) -> bool:
    offers = [offer for product in own for each in product.variants for offer in each.offers]
    return any(each.price for each in offers) and any(each.availability for each in offers)


def _is_category(own: list[Product]) -> bool:
    """For search engines, a category may pose as one product with a range of prices."""
    offers = [offer for product in own for each in product.variants for offer in each.offers]
    has_code = any(each.code for product in own for each in product.variants)
    return bool(offers) and not has_code and all(offer.is_range for offer in offers)


def _merged(descriptions: list[Product]) -> list[Variant]:
    """The fullest description counts, or of equals the first. The others fill its gaps."""
    descriptions = [each for each in descriptions if each.variants]
    if not descriptions:
        return []
    first = max(descriptions, key=lambda each: len(each.variants))
    variants = list(first.variants)
    codes = {each.code for each in variants}
    repeats = []
    for other in (each for each in descriptions if each is not first):
        if _is_sibling(other, first, codes):
            variants += other.variants
            codes.update(each.code for each in other.variants)
        else:
            repeats += other.variants[:1]
    if len(variants) == 1:
        for repeat in repeats:
            _fill_gaps(variants[0], repeat)
    return variants


def _is_sibling(other: Product, first: Product, codes: set[str]) -> bool:
    """Whether it is another variant, rather than the same product described again."""
    variant = other.variants[0]
    if other.source != first.source or not other.name or len(first.variants) > 1:
        return False
    if variant.code and first.variants[0].code:
        return variant.code not in codes
    has_own_address = bool(other.url and first.url) and other.url != first.url
    is_namesake = other.name == first.name and not (variant.code or first.variants[0].code)
    return (has_own_address and is_namesake) or not _are_alike(other.name, first.name)


def _fill_gaps(variant: Variant, repeat: Variant) -> None:
    offer = repeat.offers[0]
    if not any(each.price for each in variant.offers):
        price, currency = offer.price, offer.currency
        variant.offers = [e._replace(price=price, currency=currency) for e in variant.offers[:1]]
    if not any(each.availability for each in variant.offers):
        variant.offers = [e._replace(availability=offer.availability) for e in variant.offers]


def _place(url: str) -> tuple[str, set[str]]:
    path, _, query = page_key(url.partition("#")[0]).partition("?")
    return urlsplit(path).path.strip("/").lower(), set(query.split("&")) - {""}


def _spaced(name: str) -> str:
    return f" {' '.join(words_of(name))} "


def _are_alike(one: str, other: str) -> bool:
    """Whether one name is the other with more words, such as a brand."""
    ones, others = set(words_of(one)), set(words_of(other))
    return bool(ones and others) and (ones <= others or others <= ones)
