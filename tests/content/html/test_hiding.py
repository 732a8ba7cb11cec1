import pytest

from tests.support.comparing import ARTICLE, compare, held_by, told, vary

HIDING = ["hidden", "style='display:none'", "class='badge d-none'"]
TWO = "<div {0} id=a {{}}>Morning</div><div {0} id=b {{}}>Evening</div>"


@pytest.mark.parametrize("noise", [True, False])
@pytest.mark.parametrize("hiding", HIDING)
@pytest.mark.parametrize(
    ("template", "hidden", "shown"),
    [
        ("<p {}>Sold out</p>", "", "Sold out"),
        ("<div {}><p>Sold out</p></div>", "", "Sold out"),
        ("<form><p {}>Sold out</p></form>", "", "Sold out"),
        ("<div class=tab-pane><p {}>Sold out</p></div>", "", "Sold out"),
        ("<div><span {}>Sold out</span></div>", "", "Sold out"),
        ("<p>Hat <span {}><span>Sold</span> out</span> £4", "Hat £4", "Hat Sold out £4"),
    ],
)
def test_text_that_is_shown_or_hidden_comes_or_goes(template, hidden, shown, hiding, noise):
    assert told(vary(ARTICLE + template, hiding, "", noise=noise)) == [(hidden, shown)]
    assert told(vary(ARTICLE + template, "", hiding, noise=noise)) == [(shown, hidden)]


@pytest.mark.parametrize("hiding", HIDING)
def test_one_statement_shown_in_place_of_another_is_an_edit(hiding):
    page = ARTICLE + "<p {}>Entries are open</p><p {}>Entries are closed</p>"
    result = compare(page.format("", hiding), page.format(hiding, ""))
    assert told(result) == [("Entries are open", "Entries are closed")]


def test_statements_that_swap_between_a_shown_and_a_hidden_place_are_told():
    page = ARTICLE + "<p>Entries are {}</p><p hidden>Entries are {}</p>"
    result = compare(page.format("open", "closed"), page.format("closed", "open"))
    assert told(result) == [("Entries are open", "Entries are closed")]


@pytest.mark.parametrize(
    "panels",
    [
        TWO.format("role=tabpanel"),
        TWO.format("class=accordion-body"),
        f"<div class=carousel>{TWO.format('')}</div>",
        f"<p><a href=#a>Early</a> <button aria-controls=b>Late</button></p>{TWO.format('')}",
    ],
)
def test_opening_on_another_panel_is_held_back(panels):
    before, after = (ARTICLE + panels.format(*each) for each in (("", "hidden"), ("hidden", "")))
    assert held_by(compare(before, after)) == {"hidden"}
    assert told(compare(before, after, noise=False)) == [("Morning", "Evening")]


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        (f"<div {{}}>{ARTICLE}</div>", "hidden", ""),
        (ARTICLE + "<p {}>Sold out</p>", "hidden", "style='display: none'"),
        (ARTICLE + "<p class='{}'>Sold out</p>", "", "hidden md:block"),
        (ARTICLE + "<p {}>Sold out</p>", "", "aria-hidden=true"),
        (ARTICLE + "<footer><p {}>Made in Leeds</p></footer>", "hidden", ""),
        (ARTICLE + "<form><div {}><p>Name<p>Street<p>Town</div></form>", "hidden", ""),
        (ARTICLE + "<input type=hidden value={}>", "a", "b"),
    ],
)
def test_what_shows_a_visitor_no_other_content_is_quiet(template, before, after):
    assert not vary(template, before, after).changed
