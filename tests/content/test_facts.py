"""Prices and stock are read from a page's JSON-LD, microdata and OpenGraph."""

import json

import pytest
from msgspec import msgpack

from watcher.config.credentials import Secret
from watcher.config.redaction import Redactor
from watcher.content.facts.json_ld import json_ld_values
from watcher.content.formats import extract
from watcher.content.html.selecting import Selectors
from watcher.content.patching import find_patch
from watcher.content.redaction import redacted
from watcher.records import Source
from watcher.records.packed import PackedDocument

URL = "https://shop.example/kettle"


def script(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return f'<script type="application/ld+json">{text}</script>'


def offer(price=249, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **more}


def product(name="Kettle", offers=None, **more):
    return {"@type": "Product", "name": name, "offers": offers or offer(), **more}


def card(name, price, href=None):
    title = f'<span itemprop="name">{name}</span>'
    return (
        '<div itemscope itemtype="https://schema.org/Product">'
        + (f'<a href="{href}">{title}</a>' if href else title)
        + '<p itemprop="offers" itemscope itemtype="https://schema.org/Offer">'
        + f'<span itemprop="price">{price}</span></p></div>'
    )


def meta(**tags):
    return "".join(
        f'<meta property="og:{name.replace("_", ":")}" content="{value}">'
        for name, value in tags.items()
    )


def page(*parts, heading="Kettle"):
    body = "".join(part if isinstance(part, str) else script(part) for part in parts)
    return f"<!doctype html><title>{heading} | Shop</title><h1>{heading}</h1>{body}".encode()


def read(*parts, heading="Kettle", **selectors):
    source = Source(page(*parts, heading=heading), URL, "text/html")
    return extract(source, Selectors(**selectors)).document()


def stated(*parts, **options):
    return [(fact.product, fact.value, fact.unit) for fact in read(*parts, **options).facts]


def spec(price, **more):
    return {"@type": "UnitPriceSpecification", "price": price, "priceCurrency": "EUR", **more}


KETTLE = json.dumps(product())
MUG = product("Mug", offer(9), url="/mug")
OPEN_GRAPH = meta(price_amount="249,00", price_currency="eur")
THE_SAME_PRICE = {
    "graph": [{"@graph": [product(offers={"@id": "#o"}), offer(**{"@id": "#o"})]}],
    "types": [product(**{"@type": ["Thing", "https://schema.org/Product"]})],
    "offer first": [offer(itemOffered={"@type": "Product", "name": "Kettle"})],
    "wrapped": [{"@type": "WebPage", "offers": {"@type": "Offer", "itemOffered": [product()]}}],
    "bare list price": [product(offers=[offer(299, url=URL), offer()])],
    "text": [product(offers={"price": "249,00&nbsp;€"})],
    "range": [product(offers={"lowPrice": "249", "highPrice": 300, "priceCurrency": "EUR"})],
    "nested amount": [product(offers={"lowprice": {"sales": {"value": 249, "currency": "EUR"}}})],
    "sellers": [product(offers=[offer(260, seller="A", url="/a"), offer(seller="B", url="/b")])],
    "currencies": [product(offers=[offer(280, priceCurrency="USD"), offer()]), OPEN_GRAPH],
    "list price": [
        product(offers={"priceSpecification": [spec(299, priceType="ListPrice"), spec(249)]})
    ],
    "sale": [product(offers=offer(299, priceSpecification=spec(249, priceType="SalePrice")))],
    "club": [product(offers={"priceSpecification": [spec(1, validForMemberTier="A"), spec(249)]})],
    "related": [product(isRelatedTo=MUG, isSimilarTo=[product("Pot")])],
    "related by id": [[product("Pot", **{"@id": "#p"}), product(isSimilarTo={"@id": "#p"})]],
    "beside": [MUG, product("Kettle lid", offer(5)), product()],
    "given this address": [product("Mug", url=URL, sku="M"), product(url=URL, sku="K")],
    "carousel": [product(), {"@type": "ItemList", "itemListElement": [{"item": MUG}]}],
    "cards": [card("Mug", "9 €", "/mug"), card("Kettle", "249 €"), card("Pot", "5 €")],
    "tags": [meta(title="Kettle | Shop"), OPEN_GRAPH],
    "cards and tags": [meta(title="Kettle"), OPEN_GRAPH, card("Mug", "9 €", "/mug")],
    "unattached": [card("Kettle", "249 €").replace('itemprop="offers"', "")],
    "React": [card("Kettle", "249 €").replace("itemprop", "itemProp")],
    "escaped type": [script(KETTLE).replace("+", "&#x2B;")],
    "struck": [card("Kettle", "<del>299,00 €</del> 249<sup>00</sup> €")],
    "no item": ['<span itemprop="price" content="249 EUR">x</span>'],
    "repeated": [product(sku="K"), product("Acme Kettle", offer(1), url=URL), card("Kettle", 2)],
    "placeholder": [product(offers=offer(0)), OPEN_GRAPH],
    "comma": [script(KETTLE.replace("}}", ",},}"))],
    "quote": [script(KETTLE.replace("{", '{"description": "A 12" wide\npot", ', 1))],
    "comments": [script(f"/*<![CDATA[*/ {KETTLE.replace('{', '{/* hi */', 1)}; /*]]>*/")],
    "escaped": [script(KETTLE.replace('"', "&quot;"))],
    "after a broken one": [script('{"price": ['), script("[" * 5000 + "{}"), product()],
}  # fmt: skip


@pytest.mark.parametrize("parts", THE_SAME_PRICE.values(), ids=THE_SAME_PRICE)
def test_one_product_has_one_price(parts):
    assert stated(*parts) == [("Kettle", 249, "EUR")]


@pytest.mark.parametrize("price", [0, "0.00", "", None, "-5", "{{ price }}", "Call", 1e30, True])
def test_a_placeholder_is_no_price(price):
    assert stated(product(offers=offer(price)), MUG) == []


def test_thousands_and_decimals():
    cases = [("1.299", "EUR", 1.299), ("12.990", "CLP", 12990), ("1,299", "USD", 1299)]
    for written, unit, price in cases:
        found = stated(product(offers=offer(written, priceCurrency=unit)))
        assert found == [("Kettle", price, unit)]
    assert stated(card("Kettle", "1.299")) == [("Kettle", 1299, None)]


def test_stock_is_read_in_any_spelling_and_from_any_source():
    spellings = {"http://schema.org/InStock": "in_stock", "Sold out": "out_of_stock"}
    for written, state in {**spellings, "schema:PreOrder": "pre_order"}.items():
        assert stated(product(offers=offer(availability=written)))[1] == ("Kettle", state, None)
    assert stated(product(), meta(availability="oos"))[1] == ("Kettle", "out_of_stock", None)


def test_the_cheapest_seller_with_stock_counts_and_a_used_one_is_apart():
    offers = [
        offer(100, seller="A", availability="OutOfStock"),
        offer(200, seller="B", availability="InStock"),
        offer(50, seller="C", itemCondition="https://schema.org/UsedCondition"),
    ]
    assert stated(product(offers=offers)) == [
        ("Kettle", 200, "EUR"),
        ("Kettle", "in_stock", None),
        ("Kettle (used)", 50, "EUR"),
    ]


@pytest.mark.parametrize(
    "shape",
    [
        lambda colors: product(offers=[offer(len(c), name=c) for c in colors]),
        lambda colors: product(offers=[offer(len(c), sku=c) for c in colors]),
        lambda colors: product(
            offers=[offer(len(c), url=f"?variant={c}", sku="K") for c in colors]
        ),
        lambda colors: [product(offers=offer(len(c)), sku=c) for c in colors],
        lambda colors: product(hasVariant=[product(offers=offer(len(c)), color=c) for c in colors]),
    ],
)
def test_variants_have_names_and_keys_in_any_order(shape):
    facts = read(shape(["Red", "Blue"]), product(), MUG).facts
    assert {(f.product, f.value) for f in facts} == {("Kettle (Red)", 3), ("Kettle (Blue)", 4)}
    assert len({fact.key for fact in facts}) == 2
    assert set(read(shape(["Blue", "Red"]), product(), MUG).facts) == set(facts)


def test_a_listing_has_each_product_with_its_address():
    pot = product("Pot &amp; lid", offer(5), url="/pot")
    items = {"@type": "ItemList", "itemListElement": [{"item": MUG}, pot]}
    category = product("Kitchen", {"@type": "AggregateOffer", "lowPrice": 5})
    cards = card("Mug", "9 €", "/mug") + card("Pot &amp; lid", "5 €", "/pot")
    shop = {"@type": "Product", "name": "Shop", "aggregateRating": {"ratingValue": 5}}
    wrapped = {"@type": "AggregateOffer", "lowPrice": 5, "itemOffered": [MUG, pot]}
    for parts in ([items], [MUG, pot], [shop, cards], [category, items], [items, cards], [wrapped]):
        assert [(f.product, f.value, f.url) for f in read(*parts, heading="Kitchen").facts] == [
            ("Mug", 9, "https://shop.example/mug"),
            ("Pot & lid", 5, "https://shop.example/pot"),
        ]
    assert len(stated(card("Red kettle", 1), card("Blue kettle", 2), card("Mug", 3))) == 3


def test_a_product_page_without_a_price_does_not_take_another():
    assert stated({"@type": "Product", "name": "Kettle"}, card("Mug", 9, "/mug")) == []
    assert stated(meta(type="product"), MUG, card("Pot", 5, "/pot")) == []
    assert stated({"@type": "MobileApplication", "name": "App", "offers": offer()}) == []


def test_a_product_page_s_only_product_is_its_own_wherever_the_offer_leads():
    [fact] = read(meta(type="product"), product("Wasserkocher", offer(url="/de/7"))).facts
    assert (fact.value, fact.url) == (249, None)
    assert stated(meta(type="product"), MUG) == []


def test_events_are_followed_in_a_calendar_and_not_beside_an_article():
    events = [product(name, url=f"/{name}", **{"@type": "Event"}) for name in ("Gig", "Fair")]
    assert len(stated(events)) == 2
    assert stated(events, '<meta property="article:published_time" content="2026-01-02">') == []


def test_what_is_ignored_is_not_read():
    shown = '<p class="price">249,00 €</p><p class="note">New</p>'
    assert stated(product(), shown, ignore=(".price",)) == []
    assert stated(product(), shown, ignore=("script",)) == []
    assert stated(product(), shown, ignore=(".note",)) == [("Kettle", 249, "EUR")]
    cards = f"<aside>{card('Mug', '9 €', '/mug')}</aside>{card('Pot', '5 €', '/pot')}"
    assert stated(cards, ignore=("aside",)) == [("Pot", 5, "EUR")]
    assert len(stated(cards, ignore=("aside",), content=("aside div",))) == 2


def test_secrets_are_redacted():
    document = read(product("Mug s3cr3t-t0ken", url="/mug?for=s3cr3t-t0ken"))
    assert "s3cr3t" in repr(document.facts)
    assert "s3cr3t" not in repr(redacted(document, Redactor([Secret("s3cr3t-t0ken")])).facts)


def test_only_an_edit_that_cannot_touch_a_fact_spares_the_parse():
    def is_patched(part, old, new):
        before = page(part, "<script>nonce = 'a1'</script>")
        packed = PackedDocument(msgpack.encode(read(part)))
        return find_patch(packed, before, before.replace(old, new), lambda *_: True) is not None

    assert not is_patched(product(), b"249", b"199")
    assert not is_patched(card("Kettle", "249 EUR"), b"249", b"199")
    assert not is_patched('<input type="hidden" itemprop="price" value="249">', b"249", b"199")
    assert not is_patched({"name": "Kettle", "size": 1}, b"size", b"price")
    assert is_patched(product(), b"a1", b"b2")
    assert is_patched({"@type": "Article", "dateModified": "2026"}, b"2026", b"2027")


def test_cycles_and_great_sizes_are_read():
    loop = product(hasVariant={"@id": "#k"}, isVariantOf={"@id": "#k"}, **{"@id": "#k"})
    assert stated(loop) == [("Kettle", 249, "EUR")]
    many = read(product(offers=[offer(sku=str(n)) for n in range(6000)]))
    assert (len(many.facts), many.too_much) == (5000, "offers")
    assert stated('<div itemscope itemprop="price">' * 2000) == []
    assert (
        read("<div itemscope>" * 200 + '<i itemprop="price">1</i>' * 9000).too_much == "microdata"
    )
    assert stated(product("Kettle \ud83d\0")) == [("Kettle", 249, "EUR")]


def test_json_ld_values_are_in_the_order_of_the_page():
    html = page({"a": 1}, script("oops"), script('[{"b": 2,}]'), script("[1, 2]")).decode()
    assert json_ld_values(html) == [{"a": 1}, [{"b": 2}], [1, 2]]
