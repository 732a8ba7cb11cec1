"""Badges that expire, and days that roll by."""

import pytest

from tests.support.comparing import ARTICLE, held_by, told, vary

ENTRY = ARTICLE + "<ul><li><a href=/fees>Notice of fees</a> {}<li>Parking</ul>"
CARD = ARTICLE + "<div><a href=/k>{}<h3>Kettle</h3></a><p>It holds two litres.</p></div>"


@pytest.mark.parametrize(
    ("template", "badge"),
    [
        (ENTRY, "<span class=badge>New</span>"),
        (ENTRY, "<span class=new>NEU!</span>"),
        (ENTRY, "(Updated)"),
        (ENTRY, "<img src=/img/new.gif>"),
        (ENTRY, "<img src=/blink.gif alt=New>"),
        (ENTRY, "<i class='icon icon-new'></i>"),
        (ARTICLE + "<p>{} <a href=/fees>Notice of fees</a>", "<b>Nouveau</b>"),
        (ARTICLE + "<table><tr><td>Fees {}<td>3 May</table>", "<sup>new</sup>"),
        (CARD, "<div class=x1>New</div>"),
    ],
)
def test_a_badge_that_only_says_new_expires(template, badge):
    assert held_by(vary(template, badge, "")) == {"expired-badge"}


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        (ENTRY, "<span class=badge>Sold out</span>", ""),
        (ENTRY, "", "<span class=badge>Cancelled</span>"),
        (ENTRY, "<span class=badge>New</span>", "<span class=badge>Full</span>"),
        (ENTRY, "<i class=new></i>", "<i class=full></i>"),
        (ENTRY, "", "<span class=badge>Updated</span>"),
        (CARD, "<div class=x1>Sold out</div>", ""),
        (ARTICLE + "<p>Our office is in {}York.", "New ", ""),
        (ARTICLE + "<p>{}students must register.", "<b>New</b> ", ""),
        (ARTICLE + "<p>Condition: {}", "<b>New</b>", ""),
        (ARTICLE + "<ul>{}<li>Used<li>Repaired</ul>", "<li>New", ""),
    ],
)
def test_any_other_badge_is_news(template, before, after):
    assert vary(template, before, after).changed


QUIET = "No incidents reported."
LAYOUTS = [
    "<div><h3>Dec {}, 2026</h3><p>{}</p></div>",
    "<p><b>{}.12.2026</b></p><p>{}</p>",
    "<li>{} December: {}</li>",
    "<table><tr><td>2026-12-{}<td>{}</table>",
]


def log(layout, first, *days, step=-1):
    return "".join(layout.format(first + step * n, says) for n, says in enumerate(days))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_days_roll_by(layout):
    today = "No incidents reported today."
    before = log(layout, 25, today, QUIET, "Search was slow.", QUIET, "Mail was lost.")
    after = log(layout, 27, today, QUIET, QUIET, QUIET, "Search was slow.")
    assert held_by(vary(ARTICLE + "{}", before, after)) == {"rolling-days"}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("days", [("Payments failed.", QUIET), (QUIET, "Payments failed.")])
def test_an_incident_is_told_alone(layout, days):
    before, after = log(layout, 27, *[QUIET] * 4), log(layout, 28, *days, QUIET, QUIET)
    [(_, now)] = told(vary(ARTICLE + "{}", before, after))
    assert "Payments failed" in now
    assert QUIET not in now


def test_a_log_that_only_grows_is_a_list_of_changes():
    before, after = (log(LAYOUTS[0], 20 + n, *["Updated figures."] * n) for n in (3, 4))
    assert vary(ARTICLE + "{}", before, after).changed


@pytest.mark.parametrize(
    ("says", "step"), [("Tickets on sale", 1), ("4.5%", -1), ("<a href=/{}.pdf>Minutes</a>", -1)]
)
def test_new_dates_figures_and_documents_are_news(says, step):
    layout = f"<li>{{0}} December: {says.replace('{}', '{0}')}</li>"
    before, after = (log(layout, first, *[""] * 4, step=step) for first in (20, 21))
    assert vary(ARTICLE + "{}", before, after).changed
