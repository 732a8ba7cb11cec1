"""The price, number or availability that a target's value states."""

import hashlib

import pytest

from watcher.config.redaction import Redactor
from watcher.config.schema import Settings
from watcher.content.selectors import Selection
from watcher.noise.rules import Rules
from watcher.records import Capture
from watcher.verdicts.loader import DocumentLoader

PRICE = Selection("#price", "css")


def read(body: str, selection: Selection = PRICE) -> tuple[list[object], str | None]:
    data = body.encode()
    loader = DocumentLoader(Rules.from_settings(Settings()), lambda _: data, Redactor(()))
    kind = "text/html; charset=utf-8" if body.startswith("<") else "application/json"
    capture = Capture(1, 1, "https://shop.example/", "", hashlib.sha256(data).hexdigest(), kind)
    facts = loader.value_facts(capture, selection, "Kettle")
    assert all(each.product == "Kettle" for each in facts)
    assert all((each.name == "price") == bool(each.unit) for each in facts)
    found = [(each.value, each.unit) if each.unit else each.value for each in facts]
    return found, loader.value_doubt(capture, selection)


def page(value: str, language: str = "") -> str:
    return f'<html lang="{language}"><body><div id="price">{value}</div></body></html>'


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1.299,00 €", (1299, "EUR")),
        ("$1,299", (1299, "$")),
        ("1&nbsp;299 kr", (1299, "kr")),
        ("1\u202f299,50 zł", (1299.5, "PLN")),
        ("₹1,29,900", (129900, "INR")),
        ("Rs. 1,299", (1299, "Rs")),
        ("CHF 1'299.–", (1299, "CHF")),
        ("1.299,-", 1299),
        ("1 299:-", 1299),
        ("١٬٢٩٩٫٥٠ ر.س", (1299.5, "SAR")),
        ("１，２９９円（税込）", (1299, "JPY")),
        ("Rp 15.000", (15000, "IDR")),
        ("R$ 1.299,90", (1299.9, "BRL")),
        ("$20.00 CAD", (20, "CAD")),
        ("$.75", (0.75, "$")),
        ("-$5.50", (-5.5, "$")),
        ("−3,5 °C", -3.5),
        ("0.125", 0.125),
        ("1234,567", 1234.567),
        ("1.299.000", 1299000),
        ("Rate: 4.25%", 4.25),
        ("12 seats left", 12),
        ("Price: €249 incl. 19% VAT", (249, "EUR")),
        ("Kettle - €249 -20%", (249, "EUR")),
        ("£9.99/month", (9.99, "GBP")),
        ("19€99", (19.99, "EUR")),
        ("$19⁹⁹", (19.99, "$")),
        ("$1,299<sup>99</sup>", (1299.99, "$")),
        ("<b>1.299,</b> <sup>99</sup> €", (1299.99, "EUR")),
        ("<span>19</span><span>99</span> €", (19.99, "EUR")),
        ("<span>$</span><span>19<span>.</span></span><span>99</span>", (19.99, "$")),
        ("$ 19 . 99", (19.99, "$")),
        ("<div>$19</div><div>99</div>", (19.99, "$")),
        ("<del>249€</del><i>Was 249€.</i><ins>149€</ins>", (149, "EUR")),
        ("$5<sup>1</sup>", (5, "$")),
        ("<span>$19.99</span><span aria-hidden=true>$19<sup>99</sup></span>", (19.99, "$")),
        ("<s>249</s><b>199</b>", 199),
        ("<s>249,00 €</s><b>199,00 €</b>", (199, "EUR")),
        ("<del>$20</del> Original price was: $20. <ins>$15</ins> It is now: $15.", (15, "$")),
        ("In stock", "in_stock"),
        ("Availability: Not in stock", "out_of_stock"),
        ("Sold out!", "out_of_stock"),
        ("https://schema.org/PreOrder", "pre_order"),
    ],
)
def test_a_value_is_read_however_it_is_written(written, expected):
    assert read(page(written)) == ([expected], None)


@pytest.mark.parametrize(
    "written",
    [
        *("12 May", "2027-05-12", "12.05.2027", "10:30", "3 days ago", "3rd", "020 7946 0958"),
        *("1.2.3", "v1.2", "Version: 1.2", "Python 3.12", "1, 2, 3", "$1.2M", "9" * 390, ""),
        "We have raised the fee to $40 for all who joined us after the spring.",
        *("Tell me when it is in stock", "Back in stock soon", "No longer in stock", "In stock?"),
        *("In stock: no", "<p>In stock</p><p>No</p>", "<p>In stock</p><p>Sold out</p>"),
    ],
)
def test_other_values_give_no_fact(written):
    assert read(page(written, "en")) == ([], None)


def test_the_language_settles_an_ambiguous_number():
    assert read(page("1.299 €", "de-DE"))[0] == [(1299, "EUR")]
    assert read(page("1,299 €", "de-XX"))[0] == [(1.299, "EUR")]
    assert read(page("1,299", "en"))[0] == read(page("1,299", "es-MX"))[0] == [1299]
    assert read(page('<meta property="og:locale" content="pt_BR">1.299'))[0] == [1299]
    for language in ("", "{{lang}}", "und", "../x"):
        facts, doubt = read(page("1.299", language))
        assert not facts and "'1.299' may mean 1.299 or 1299" in doubt


@pytest.mark.parametrize(
    "written", ["$10 – $20", "10-20 €", "19 99 €", "$19 99", "Was £20, now £15"]
)
def test_several_prices_are_refused(written):
    facts, doubt = read(page(written, "en"))
    assert not facts and "several numbers" in doubt


def test_json_has_one_way_to_write_numbers():
    path = Selection("$..a", "jsonpath", "json")
    assert read('{"a": 1.299}', path)[0] == read('{"a": "1.299"}', path)[0] == [1.299]
    assert read('[{"a": -2e3}, {"a": -2000}]', path)[0] == [-2000]
    assert read('{"a": "1.299,00 €"}', path)[0] == [(1299, "EUR")]
    assert read('{"a": [5]}', path) == read('{"a": true}', path) == ([], None)
