"""Less common ways to write a kind of noise, and the changes that look like it."""

import pytest

from tests.diff.test_states import compared, sides
from tests.support.comparing import compare, held_by

MENU = "<nav><ul><li><a href=/>Home</a><li><a href=/art>Art</a><li>%s</ul></nav>"


@pytest.mark.parametrize(
    "template",
    [
        "<p>Your delivery date was updated: {10 → 15} January 2027",
        "<p>試験日更新：2027年1月{10 → 15}日",
        "<footer>Emergency: {112 → 999}</footer>",
        "<footer>Spendenkonto {1234567 → 7654321}</footer>",
        MENU % "<a href=/jobs>Vacancies ({3 → 4})</a>",
        MENU % "<a href=https://{pay → other}.example/x><img src=/pay.png alt=Pay></a>",
    ],
)
def test_it_is_told(template):
    assert compared(template).changed


@pytest.mark.parametrize(
    ("template", "rule"),
    [
        ("<p><a href=/a>Markt</a><span>vor {2 → 3} Tagen</span>", "relative-time"),
        ("<p>نُشر {منذ ٥ دقائق → منذ ساعتين}", "relative-time"),
        ("<p>آخر تحديث: {27 → 28} ديسمبر 2026", "update-stamp"),
        ("<p>2026년 12월 {27 → 28}일 업데이트", "update-stamp"),
        ("<ul><li>Notice of fees {🆕 → }</ul>", "expired-badge"),
    ],
)
def test_it_is_held_back(template, rule):
    assert held_by(compared(template)) == {rule}


def test_a_label_moves_with_its_social_links():
    links = (
        "<p>Follow us:<ul><li><a href=//a.example>Videos</a><li><a href=//b.example>Photos</a></ul>"
    )
    page = f"<h2>Courses</h2><p>Art and law.{{{links} → }}<h2>Visits</h2><p>Daily.{{ → {links}}}"
    assert held_by(compared(page)) == {"moved"}


@pytest.mark.parametrize(
    "card",
    [
        "<a href=/s/ID><img src=/ID.jpg><div>A day with ID at work</div><div>More</div></a>",
        "<li><a href=/s/ID><div style='background:url(/ID.jpg)'></div><p>A day with ID at work</a>",
    ],
)
def test_a_teaser_needs_no_box_and_no_img(card):
    text = "".join(f"<p>Clause {n} says what we keep, and for how long.</p>" for n in range(30))
    cards = "".join(card.replace("ID", name) for name in ("Ann", "Bob", "{Cy → Di}"))
    page = f"<div><h1>Privacy</h1>{text}</div><div>{cards}</div>"
    assert held_by(compare(*sides(page))) == {"teaser"}
