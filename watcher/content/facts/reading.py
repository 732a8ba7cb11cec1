"""Reads a page's facts: those of its own product, or else of all that it lists."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.facts.choosing import PageIdentity, is_category, merged, own_products
from watcher.content.facts.json_ld import parse_scripts, script_texts
from watcher.content.facts.open_graph import open_graph_product, open_graph_tags
from watcher.content.facts.products import Product, Syntax, find_products
from watcher.content.facts.schema import Limit, items_of, plain_text
from watcher.content.facts.signs import has_microdata
from watcher.content.facts.variants import facts_of
from watcher.content.html.inline import Addresses
from watcher.content.html.selecting import SelectorMarks, without_marks
from watcher.records import Document
from watcher.records.facts import Fact
from watcher.urls import fetch_address

_PRODUCT_TYPES = ("product", "og:product", "product.item")


def with_facts_read(
    html: str,
    tree: LexborHTMLParser,
    url: str,
    addresses: Addresses,
    fields: Document,
    marks: SelectorMarks | None,
) -> Document:
    passed: set[Limit] = set()
    facts = _facts(html, tree, url, addresses, fields, marks, passed)
    too_much = " and ".join(sorted(passed))
    return replace(fields, facts=facts, too_much=too_much, has_fact_markup=True)


def _facts(
    html: str,
    tree: LexborHTMLParser,
    url: str,
    addresses: Addresses,
    fields: Document,
    marks: SelectorMarks | None,
    passed: set[Limit],
) -> tuple[Fact, ...]:
    nodes = [n for n in tree.css("script,meta") if not (marks and marks.is_ignored(n))]
    tags = open_graph_tags(nodes)
    h1s = (plain_text(without_marks(each.text(separator=" "))) for each in tree.css("h1")[:3])
    heading = next(filter(None, h1s), "")
    titles = plain_text(tags.get("title", "")), fields.title
    page = PageIdentity((url, fields.canonical or url), heading, titles)
    [stated] = _products([open_graph_product(tags)], addresses, Syntax.OPEN_GRAPH, passed)
    currency = next((offer.currency or "" for each in stated.variants for offer in each.offers), "")

    own: list[Product] = []
    sources: list[list[Product]] = []
    for syntax, values in _sources(html, tree, nodes, marks, passed):
        products = _products(values, addresses, syntax, passed)
        own += own_products(products, page, is_known=bool(own))
        sources.append([each for each in products if each.variants])
        if _is_complete(own) and not is_category(own):
            break  # This spares the parse for microdata.

    has_list = any(each.is_listed for products in sources for each in products)
    is_product_type = tags.get("type", "").lower() in _PRODUCT_TYPES
    if is_product_type and not (own or stated.variants) and len(sources[0]) == 1:
        # The offer may lead to another spelling of the page's address, or to the basket.
        own = [each for each in sources[0] if not (each.has_address or each.is_listed)]
    if has_list and not stated.variants and not (own and is_product_type) and is_category(own):
        sources = [[each for each in products if each.is_listed] for products in sources]
    elif own or stated.variants or is_product_type:
        # A title often ends in the shop's name, and a heading may be nothing else.
        starts_a_title = any(each.startswith(heading) for each in titles)
        names = (*(each.name for each in own), heading if starts_a_title else "", *titles, heading)
        name = next(filter(None, names), "")
        variants = merged([*own, stated])
        for variant in variants:
            variant.name = variant.name or name[:200] or "Product"
        return tuple(facts_of(variants, currency, is_listing=False))
    listed = [each for each in max(sources, key=len) if each.name]
    # A site's app, or its coming events beside an article, are on each of its pages.
    is_aside = len(listed) == 1 or "article:published_time" in tags
    if is_aside and not any(each.is_product or each.is_listed for each in listed):
        return ()
    return tuple(facts_of([v for each in listed for v in each.variants], currency, is_listing=True))


def _sources(
    html: str,
    tree: LexborHTMLParser,
    nodes: list[LexborNode],
    marks: SelectorMarks | None,
    passed: set[Limit],
) -> Iterator[tuple[Syntax, list[Any]]]:
    yield Syntax.JSON_LD, list(parse_scripts(script_texts(nodes), passed))
    if has_microdata(html):
        from watcher.content.facts.microdata import microdata_values

        for node in tree.css("[itemprop]") if marks else ():
            if marks and marks.is_ignored(node):
                del node.attrs["itemprop"]
        yield Syntax.MICRODATA, microdata_values(without_marks(tree.html or ""), passed)


def _products(
    values: list[Any], addresses: Addresses, syntax: Syntax, passed: set[Limit]
) -> list[Product]:
    def address(url: str) -> str:
        resolved = addresses.link(url) if url else None
        return fetch_address(resolved) if resolved and resolved.startswith("http") else ""

    products = find_products(items_of(values, passed), syntax, passed)
    for product in products:
        product.url = address(product.url)
        for variant in product.variants:
            variant.url = address(variant.url) or product.url
    return products


def _is_complete(own: list[Product]) -> bool:
    offers = [offer for product in own for each in product.variants for offer in each.offers]
    return any(each.price for each in offers) and any(each.availability for each in offers)
