"""A target's price in its change, from a page's text or its JSON-LD."""

import json

import pytest

from tests.support.site import page
from watcher.content.selectors import Selection, select
from watcher.records import Source


def scripts(*values: object) -> str:
    return "".join(f'<script type="application/ld+json">{json.dumps(x)}</script>' for x in values)


def product(price: object) -> dict[str, object]:
    return {"@type": "Product", "offers": {"price": price, "priceCurrency": "EUR"}}


SHOP = {"@type": "Organization", "name": "Shop"}


@pytest.mark.parametrize(
    ("body", "path", "expected"),
    [
        (scripts(SHOP, product(249.5), product(9)), "$.offers.price", "249.5"),
        (scripts(SHOP, product("249.00"), product(9)), "$..price", "249.00"),
        (scripts({"@graph": [SHOP, product(249)]}), "$.offers.price", "249"),
        (scripts({"@graph": [SHOP, product(249)]}), "$['@graph'][1].offers.price", "249"),
        (scripts([product(249), product(9)]), "$.offers.price", "249\n9"),
        (scripts(product(249), product(9)), "$[*].offers.price", "249\n9"),
        (scripts(product(249), product(9.9)), "$[?@.offers.price == 9.9].offers.price", "9.9"),
        ('<script>{"price": 24900}</script>' + scripts(product(249)), "$..price", "249"),
        ('<script type="application/json">{"stock": 3}</script>', "$.stock", "3"),
        ('<pre>{"stock": 3}</pre>', "$.stock", "3"),
        (scripts(SHOP), "$..price", None),
    ],
)
def test_a_jsonpath_reaches_the_json_in_a_page(body, path, expected):
    source = Source(f"<html><body>{body}".encode(), "https://shop.example/", "text/html")
    assert select(source, Selection(path, "jsonpath", "json")) == expected


def test_a_new_currency_is_a_change_of_a_jsonpath_s_price(site, watcher):
    def serve(price, unit):
        site["/"] = page("Kettle", scripts(product(price)).replace("EUR", unit))

    serve(249, "EUR")
    watcher.baseline(targets=[{"url": site.url(), "selector": "$.offers.price", "label": "Kettle"}])
    serve(249, "USD")
    assert [c["headline"] for c in watcher.run()["changes"]] == ["Kettle: 249.00 EUR → 249.00 USD"]


def test_a_change_holds_the_target_s_facts(site, watcher):
    sides = {
        "drop": ("Price: 1.299,00 € incl. VAT", "Price: 1.298,00 € incl. VAT"),
        "gone": ("€249", "Sold out"),
        "moved": ("€249", "£199"),
        "unclear": ("999 €", "1.299 €"),
    }
    targets = [{"url": site.url(), "selector": f"#{name}", "label": name} for name in sides]
    targets.append({"url": site.url(), "selector": "$.offers.price", "label": "data"})
    targets.append({"url": site.url("/api"), "selector": "$.name", "label": "api"})
    for side, price in enumerate(("249.00", "199.00")):
        shown = "".join(f'<p id="{name}">{texts[side]}</p>' for name, texts in sides.items())
        site["/"] = f"<html><body><h1>Kettle</h1>{shown}{scripts(SHOP, product(price))}"
        site["/api"] = page("About us", scripts(SHOP)) if side else '{"name": "Kettle"}'
        if not side:
            watcher.create(targets=targets, min_change_ratio=0.5, stability_checks=1)
        ran = watcher.run()
    changes = {change["title"]: change for change in ran["changes"]}
    facts = {
        name: [(x["name"], x["before"], x["after"], x["unit"]) for x in change["facts"]]
        for name, change in changes.items()
    }
    assert facts == {
        "drop": [("price", 1299, 1298, "EUR")],
        "gone": [("price", 249, None, "EUR"), ("availability", None, "out_of_stock", None)],
        "moved": [("price", 249, None, "EUR"), ("price", None, 199, "GBP")],
        "unclear": [],
        "data": [("price", 249, 199, "EUR")],
    }
    assert "may mean 1.299 or 1299" in changes["unclear"]["note"]
    assert "now an HTML page" in ran["targets"][-1]["error"]
