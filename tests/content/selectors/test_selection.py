import pytest

from watcher.config.schema import Target
from watcher.content.selectors import Selection
from watcher.errors import UsageError


def selection(selector=None, **fields):
    return Selection.of(Target(url="https://example.com/", selector=selector, **fields))


@pytest.mark.parametrize(
    ("kind", "selectors"),
    [
        ("css", [".price", "div.x", "ul > li:not(.a b)", "a[href$='.pdf']", "[data-price]"]),
        ("css", ["h1, h2", "price-tag .now", r".md\:flex", "[itemprop=price]", "li:nth-child(2)"]),
        ("xpath", ["//x", "(//a)[1]", "/html/body/p", "string(//a/@href)", ".//p", "//dc:date"]),
        ("jsonpath", ["$", "$.a", "$['a b']", "$..a"]),
        ("wholeBody", [None, " "]),
    ],
)
def test_plain_types_are_inferred(kind, selectors):
    for selector in selectors:
        found = selection(selector)
        assert (found.selector_type, found.mode == "json") == (kind, kind == "jsonpath")


@pytest.mark.parametrize(
    "selector", ["price", "sold-out", "plan.price", "[a-z]", r"\d+", "/price/i", "Title", "a|b"]
)
def test_an_unclear_selector_asks_for_its_type(selector):
    with pytest.raises(UsageError, match="set selector_type"):
        selection(selector)


@pytest.mark.parametrize(
    ("kind", "selector"),
    [
        ("css", "div["),
        ("xpath", "//a["),
        ("xpath", "//a[matches(., 'x')]"),
        ("xpath", "//a[. = $x]"),
        ("xpath", "count()"),
        ("regex", "(a"),
        ("jsonpath", "a.b"),
        ("jsonpath", "$[?@.a =~ /(/]"),
        ("jsonpath", "$[?@.a =~ 3]"),
        ("jsonpath", "$[?@.a == /x/]"),
    ],
)
def test_an_unparsable_selector_is_refused(kind, selector):
    with pytest.raises(UsageError, match="is not"):
        selection(selector, selector_type=kind)


@pytest.mark.parametrize(
    "fields",
    [
        {"selector": "p", "selector_type": "wholeBody"},
        {"selector_type": "css"},
        {"selector": "p", "selector_type": "css", "mode": "json"},
        {"selector": "$.a", "mode": "text"},
        {"selector": "$.a", "extract_as": "html"},
        {"selector": "a", "selector_type": "regex", "extract_as": "html"},
    ],
)
def test_contradictions_are_refused(fields):
    with pytest.raises(UsageError, match="remove"):
        selection(**fields)
