"""A value is typed on one capture of a page, and its selector is tried on a later one."""

import pytest

from tests.support.site import page
from watcher.content.picking.choices import choices_for_text, value_of
from watcher.errors import UsageError
from watcher.records import Source


def source(body, kind="text/html"):
    text = page("Shop", body) if kind == "text/html" else body
    return Source(text.encode(), "https://shop.example/", f"{kind}; charset=utf-8")


def card(name, price, kind="price"):
    return f"<li><h3><a href=/>{name}</a></h3><div><span class='{kind}'>{price}</span></div></li>"


def rows(*pairs):
    return "<table>" + "".join(f"<tr><td>{a}<td>{b}<td>a year" for a, b in pairs) + "</table>"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<b itemprop=price>£49.99</b>", "<b>Sale</b><div><i itemprop=price>£45</i></div>"),
        (
            "<b class='css-1x2y3z price'>£49.99</b>",
            "<b>Sale</b><b class='css-9q8w7e price'>£45</b>",
        ),
        ("<b class=Plan_price__3xK9a>£49.99</b>", "<b>Sale</b><b class=Plan_price__8bQ2z>£45</b>"),
        ("<b id=p-4999 class='sale cost'>£49.99</b>", "<b>Sale</b><b id=p-4500 class=cost>£45</b>"),
        ("<b id=ember12 class=cost>£49.99</b>", "<b id=ember12>Sale</b><b class=cost>£45</b>"),
        (rows(("Lite", "£9"), ("Pro", "£49.99")), rows(("Pro", "£45"), ("Lite", "£9"))),
        (
            "<dl><dt>Post<dd>£3<dt>Fee<dd>£49.99</dl>",
            "<dl><dt>Tax<dd>£1<dt>Post<dd>£3<dt>Fee<dd>£45</dl>",
        ),
        (
            f"<ul>{card('Mug', '£5')}{card('Kettle', '£49.99', 'price offer')}</ul>",
            f"<ul>{card('Kettle', '£45')}{card('Mug', '£4', 'price offer')}</ul>",
        ),
        ("<p>Now <b>£49.99</b></p>", "<p>Was <b>£50</b></p><p>Now <b>£45</b></p>"),
        ("<p>Hello</p><p>Total fee: £49.99</p>", "<p>Total fee: £45</p><p>Hello</p>"),
    ],
)
def test_a_selector_outlasts_a_new_value_new_names_and_a_new_order(before, after):
    (choice,) = choices_for_text(source(before), "£49.99")
    assert not choice.by_position
    assert value_of(source(after), choice.selector) == choice.value.replace("£49.99", "£45")


@pytest.mark.parametrize(
    ("body", "typed", "found"),
    [
        ("<p><i>£</i><b>49</b><sup>.99</sup></p>", "£49.99", ["£49.99"]),
        ("<p><span>£</span><span>49</span><span>99</span></p>", "£49.99", ["£4999"]),
        ("<p><span>£</span><span>49</span><span>.99</span></p>", "49", ["£49.99"]),
        ("<p>1&nbsp;299,00&nbsp;€</p>", "1299.00€", ["1 299,00 €"]),
        ("<p>IN\n STOCK</p>", " in stock", ["IN STOCK"]),
        ("<p>It\u2019s open</p>", "it's open", ["It\u2019s open"]),
        ("<p>価格は４９８０円です</p>", "4980円", ["価格は４９８０円です"]),
        ("<p>149.99</p><p>49.995</p><p>4999</p><table><td>49<td>99</table>", "49.99", []),
        ("<p>Unavailable</p><script>available</script>", "available", []),
    ],
)
def test_a_value_is_found_however_it_is_written(body, typed, found):
    assert [each.value for each in choices_for_text(source(body), typed)] == found


def test_the_main_content_comes_first_and_each_place_has_its_surroundings():
    body = "<p hidden>£5</p><aside>Basket <b>£5</b></aside><h2>Mug</h2><p>£5</p><p>In stock</p>"
    first, second, third = choices_for_text(source(body), "£5")
    assert (first.before.split()[-1], first.after) == ("Mug", "In stock")
    assert second.before.endswith("Basket") and first.rank < second.rank < third.rank


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        (
            "application/json",
            '{"all plans": [{"name": "Lite", "fee": 9}, {"name": "Pro \\"+\\"", "fee": 49.90}]}',
            '{"all plans": [{"name": "Pro \\"+\\"", "fee": 45}]}',
        ),
        ("text/csv", "Lite,9,yes\nPro,49.90,no\n", "Pro,45,yes\nLite,9,yes\n"),
        ("text/xml", "<a><Fee>49.90</Fee></a>", "<a><b>1</b><Fee>45</Fee></a>"),
    ],
)
def test_a_value_in_data_is_known_by_its_record(kind, before, after):
    (choice,) = choices_for_text(source(before, kind), "49.90")
    assert value_of(source(after, kind), choice.selector, choice.selector_type) == "45"


@pytest.mark.parametrize("typed", ["", " \u200b", "9" * 301])
def test_a_text_that_is_empty_or_too_long_is_refused(typed):
    with pytest.raises(UsageError, match="1 to 300 characters"):
        choices_for_text(source("<p>9</p>"), typed)
