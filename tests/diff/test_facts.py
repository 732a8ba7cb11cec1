import json

import pytest

from tests.support.comparing import compare, held_by, told
from tests.support.site import page
from watcher.records import Change, ChangeKind
from watcher.report.headlines import headline


def product(name="Kettle", price=249, currency="EUR", stock="InStock", **more):
    offer = {"@type": "Offer", "price": price, "priceCurrency": currency}
    offer["availability"] = f"https://schema.org/{stock}"
    offer = {key: value for key, value in offer.items() if value is not None}
    return {"@type": "Product", "name": name, "offers": offer, **more}


def data(value):
    value = {"@context": "https://schema.org", **value}
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def shop_page(text="", name="Kettle", **facts):
    return page(name, f"<p>Boils a litre a minute.</p>{text}", head=data(product(name, **facts)))


def listing(prices, to=()):
    cards = "".join(
        f'<li class=card><h2><a href="/{name}">{name} in steel</a></h2><p>{price} €</p></li>'
        for name, price in prices.items()
    )
    entries = [
        {"@type": "ListItem", "item": product(name, price, url=f"/{name}")}
        for name, price in prices.items()
    ]
    head = data({"@type": "ItemList", "itemListElement": entries})
    return page("Shop", f"<ul>{cards}</ul>", head=head, to=to)


def headline_of(found):
    values = {name: getattr(found, name) for name in ("facts", "sections", "items")}
    return headline(Change(kind=ChangeKind.CHANGED, url="https://shop.example/", **values))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({}, {"price": 199}, "249.00 → 199.00 EUR (−20%)"),
        ({}, {"price": "249.99"}, "249.00 → 249.99 EUR (+0.4%)"),
        ({}, {"price": 199, "currency": "USD"}, "249.00 EUR → 199.00 USD"),
        ({}, {"price": None}, "price no longer given (was 249.00 EUR)"),
        ({}, {"stock": "SoldOut"}, "out of stock"),
        ({"stock": "OutOfStock"}, {"price": 199}, "249.00 → 199.00 EUR (−20%), back in stock"),
        ({"currency": "JPY"}, {"price": 300, "currency": "JPY"}, "249 → 300 JPY (+20%)"),
    ],
)
def test_a_fact_that_only_the_data_holds_is_told(before, after, expected):
    found = compare(shop_page(**before), shop_page(**after), min_change_ratio=0.5)
    assert headline_of(found) == f"Kettle: {expected}"
    assert [section["heading"] for section in found.sections] == ["Kettle"]


def test_a_price_in_another_currency_went_and_came():
    found = compare(shop_page(), shop_page(price=199, currency="USD"))
    sides = [(fact["before"], fact["after"], fact["unit"]) for fact in found.facts]
    assert sides == [(249, None, "EUR"), (None, 199, "USD")]


def test_a_price_in_the_data_and_the_text_is_shown_once():
    found = compare(shop_page("<p>1.249,00 €", price=1249), shop_page("<p>199,50 €", price=199.5))
    assert told(found) == [("1.249,00 €", "199,50 €")]
    assert found.facts == [
        {"product": "Kettle", "name": "price", "before": 1249, "after": 199.5, "unit": "EUR"}
    ]


def test_another_spelling_or_name_changes_no_fact():
    assert not compare(shop_page(price=249), shop_page(price="249.00")).changed
    assert not compare(shop_page(), shop_page(name="Steel kettle")).facts


def test_data_that_comes_or_goes_is_news_only_if_the_text_does_not_have_its_price():
    for text, is_news in (("<p>249 €", False), ("", True)):
        bare = page("Kettle", f"<p>Boils a litre a minute.</p>{text}")
        for sides in ((bare, shop_page(text)), (shop_page(text), bare)):
            found = compare(*sides)
            assert found.facts if is_news else held_by(found) == {"product-data"}


@pytest.mark.parametrize(
    "settings",
    [
        {"ignore_selectors": (".price",)},
        {"noise_patterns": (r"€\d+",)},
        {"noise_patterns": (r"€\d+|Price: .*",)},
    ],
)
def test_a_price_that_the_user_ignores_is_not_told_from_the_data(settings):
    pages = (shop_page(f"<p class=price>€{price}", price=price) for price in (249, 199))
    assert held_by(compare(*pages, **settings)) <= {"ignore-selector", "noise-pattern"}


@pytest.mark.parametrize(
    ("text", "price", "is_shown"),
    [
        ("1.299,00 €", 1299, True),
        ("2 × 1\u202f299,50 €", 1299.5, True),
        ("CHF 1’299.50", 1299.5, True),
        ("₹1,29,900", 129900, True),
        ("١٢٩٩ EGP", 1299, True),
        ("$49 99", 49.99, True),
        ("$1,29999", 1299.99, True),
        ("Size 40 45.50 €", 45.5, True),
        ("1.299 KWD", 1.299, True),
        ("4,000 sold", 40, False),
        ("$4.99", 499, False),
        ("$149.99", 49.99, False),
    ],
)
def test_a_price_is_known_in_the_text_however_it_is_written(text, price, is_shown):
    with_data = shop_page(f"<p class=own>{text}", price=price)
    without = page("Kettle", f"<p>Boils a litre a minute.</p><p class=own>{text}")
    assert compare(with_data, without).changed is not is_shown
    cheaper = shop_page("<p class=own>€7", price=7)
    assert compare(with_data, cheaper, ignore_selectors=[".own"]).changed is not is_shown


@pytest.mark.parametrize(
    ("aside", "price"), [("40 comments", 40), ("Since 1999", 19.99), ("Call 0113 496 0999", 9.99)]
)
def test_an_ignored_figure_that_is_no_price_does_not_hide_the_price(aside, price):
    pages = (shop_page(f"<p class=aside>{aside}", price=each) for each in (60, price))
    (fact,) = compare(*pages, ignore_selectors=[".aside"]).facts
    assert (fact["before"], fact["after"]) == (60, price)


def test_an_ignored_price_needs_no_currency():
    pages = (shop_page(f"<p class=own>Price: {each}", price=each) for each in (249, 199))
    assert not compare(*pages, ignore_selectors=[".own"]).changed


def test_a_listing_gives_the_price_of_a_new_product():
    prices = {"Kettle": 249, "Toaster": 80, "Whisk": 12}
    found = compare(listing(prices), listing({"Grill": 150, **prices}))
    assert headline_of(found) == "New: Grill in steel"
    assert [(f["product"], f["after"]) for f in found.facts if f["name"] == "price"] == [
        ("Grill", 150)
    ]
    assert not compare(listing(prices), listing(dict(reversed(prices.items())))).facts


def test_each_product_of_a_shop_is_one_entry(site, watcher):
    names = ["Kettle", "Toaster", "Whisk", "Grill", "Ladle", "Sieve"]

    def stock(price):
        site["/"] = listing(dict.fromkeys(names, price))
        for name in names:
            site[f"/{name}"] = shop_page(f"<p>{price} €</p>", name, price=price)

    stock(249)
    watcher.baseline(site.url())
    stock(199)
    changes = watcher.run()["changes"]
    entries = [change for change in changes if not change["part_of"]]
    expected = {f"{name}: 249.00 → 199.00 EUR (−20%)" for name in names}
    assert sorted(change["headline"] for change in entries) == sorted(expected)
    assert {change["url"] for change in entries} == {site.url(f"/{name}") for name in names}

    site["/Whisk"] = shop_page("<p>199 €</p>", "Whisk", price=199, stock="OutOfStock")
    [change] = watcher.run()["changes"]
    assert change["headline"] == "Whisk: out of stock"
    assert "out of stock" in watcher("diff", "w", site.url("/Whisk")).out
    assert not watcher.run()["changes"]

    site["/Pan"], site["/Whisk"] = (
        shop_page(name="Pan"),
        site["/Whisk"] + "<nav><a href=/Pan>Pan</a>",
    )
    assert "New: Pan (249.00 EUR)" in [each["headline"] for each in watcher.run()["changes"]]


def test_an_offer_that_returns_with_the_stock_is_told_though_its_price_was_shown():
    sold_out = page("Kettle", "<p>Boils a litre a minute.</p><p>249 €</p><p>Sold out</p>")
    found = compare(sold_out, shop_page("<p>249 €</p><p>Add to cart</p>"))
    assert [(fact["before"], fact["after"]) for fact in found.facts] == [
        (None, 249),
        (None, "in_stock"),
    ]
