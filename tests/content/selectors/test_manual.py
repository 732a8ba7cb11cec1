from pathlib import Path

import pytest

from watcher.config.schema import Target
from watcher.content.selectors import Selection, select
from watcher.diff.values import confidence, diff_values
from watcher.errors import UsageError
from watcher.records import Source

MANUAL = (Path(__file__).parents[3] / "docs" / "selectors.md").read_text(encoding="utf-8")
URL = "https://example.com/"


def rows(header):
    tables = [part for part in MANUAL.split("\n\n") if part.startswith(header)]
    assert tables
    lines = (line for table in tables for line in table.splitlines()[2:])
    return [[cell.strip("`") for cell in line[2:-2].split(" | ")] for line in lines]


@pytest.mark.parametrize(
    ("selector", "kind"),
    [
        ("#plans .price", "css"),
        ("h1", "css"),
        ("//span[@class='price']", "xpath"),
        ("count(//li)", "xpath"),
        ("$.parts[0].state", "jsonpath"),
        (r"Price: (\d+)", "refused"),
        ("In stock", "refused"),
    ],
)
def test_inference(selector, kind):
    try:
        found = Selection.of(Target(url=URL, selector=selector)).selector_type
    except UsageError:
        found = "refused"
    assert found == kind


@pytest.mark.parametrize(
    ("kind", "selector", "page", "value"),
    [
        *rows("| type | selector | page"),
        ("css", "table > tbody > tr", "<table><tr><td>40</td></tr></table>", "40"),
        ("css", "div", "<div><h2>Pro</h2>40 <b>EUR</b><script>go()</script></div>", "Pro\n40 EUR"),
        ("xpath", "//title", '<feed xmlns="urn:a"><title><![CDATA[v2]]></title></feed>', "v2"),
        ("regex", r"(?i)price: (\d+)", "Price: 40, price: 45", "40\n45"),
        ("jsonpath", "$.*", '{"b": 1.50, "a": "x"}', "x\n1.5"),
        (
            "html",
            "b",
            '<b id="ember12" title="Pro" class="sale css-1x2y3z">40<!-- 3 --></b>',
            '<b class="sale" title="Pro">40</b>',
        ),
    ],
)
def test_examples(kind, selector, page, value):
    fields = {"extract_as": "html"} if kind == "html" else {"selector_type": kind}
    selection = Selection.of(Target(url=URL, selector=selector, **fields))
    assert select(Source(page.encode(), URL), selection) == value


@pytest.mark.parametrize(
    ("old", "new", "confirmations", "score"),
    [("40", "45", 1, 0.8415), ("Open", "Closed", 3, 0.9405), ("40", None, 3, 0.3762)],
)
def test_confidence(old, new, confirmations, score):
    assert confidence(old, new, diff_values(old, new), confirmations).score == score
