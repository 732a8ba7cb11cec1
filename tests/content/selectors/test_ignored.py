import pytest

from watcher.content.selectors import Selection, select
from watcher.records import Source

HTML = "<ul><li class=ad>Buy</li><li>40 <s class=ad>50</s></li><li>60</li></ul>"
XML = "<?xml version='1.0'?><a><b>40 <s class='ad'>50</s>EUR</b><b class='ad'>Buy</b></a>"


@pytest.mark.parametrize(
    ("page", "kind", "selector", "value"),
    [
        (HTML, "css", "ul", "40\n60"),
        (HTML, "css", "li", "40\n60"),
        (HTML, "css", "li:nth-child(2)", "40"),
        (HTML, "css", "s", "50"),
        (HTML, "xpath", "//li[s]", "40"),
        (HTML, "xpath", "//li//text()", "40\n60"),
        (HTML, "wholeBody", None, "40\n60"),
        (XML, "css", "b", "40 EUR"),
        (XML, "xpath", "//b//text()", "40\nEUR"),
    ],
)
def test_ignored_elements_are_left_out(page, kind, selector, value):
    source = Source(page.encode(), "https://example.edu/", "text/html")
    assert select(source, Selection(selector, kind, ignored=(".ad",))) == value
