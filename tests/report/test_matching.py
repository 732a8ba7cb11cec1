import re

import pytest

import watcher
from tests.support.languages import WORDS
from watcher.records import Change, ChangeKind
from watcher.report.matching import Matcher


def edited(before, after):
    pages = (
        f"<meta charset=utf-8><title>Exams</title><main><h1>College</h1>{body}"
        "<h2>Contact</h2><p>Write to us.</p></main>"
        for body in (before, after)
    )
    found = watcher.compare(*pages)
    assert found.sections
    return Change(kind=ChangeKind.CHANGED, url="", sections=found.sections, items=found.items)


def places(change, word):
    return {reason.where for reason in Matcher([change], ["absent", word]).reasons(change)}


def rows(*texts, header="No.|Notice"):
    cells = [f"<tr><td>{text.replace('|', '<td>')}" for text in texts]
    return f"<table><tr><th>{header.replace('|', '<th>')}{''.join(cells)}</table>"


def cards(*closing):
    return "".join(
        f"<div class=card><p><a href='/{name}'>{name} clerk</a></p><p>Closes {day} May</p></div>"
        for name, day in zip(("Exam", "Hostel", "Canteen"), closing, strict=True)
    )


@pytest.mark.parametrize(("word", "text", "is_found"), WORDS)
def test_words_are_found_as_in_search(word, text, is_found):
    assert bool(places(edited("", f"<p>{text}</p>"), word)) is is_found


@pytest.mark.parametrize(
    "text",
    [
        "<p>The exam fee is due on {10|5} January.</p>",
        "<p>The exam fee for B.Sc. Physics is Rs. {500|600} a term.</p>",
        "<p>Das Examen ist am 5. {Mai|Juni} im großen Saal.</p>",
        "<p>The exam is on Monday.{| It has been put off for a week.}</p>",
        "<p>Physics exam | 5 May | Hall {B|C}</p>",
        "<p>Exam on 5 May{| Postponed until further notice}</p>",
        "<p><a href='/{1|2}.pdf'>Exam timetable</a></p>",
        "<h2>Exams</h2><h3>Physics</h3><table><tr><td>Paper 1<td>{3|4} May</table>",
        "<h2>Exams</h2><p>Bring a pen.</p>{<p>Calculators are allowed.</p>|}",
        "<dl><dt>Exam date</dt><dd>{3|4} May</dd><dt>Sports day</dt><dd>9 May</dd></dl>",
        "<marquee>{|Exam results are out • }Tender for the canteen • Yoga day</marquee>",
    ],
)
def test_an_edit_about_the_word_passes(text):
    assert places(edited(*sides(text)), "exam")


@pytest.mark.parametrize(
    "text",
    [
        "<p>The canteen opens at {8|9}.</p>",
        "<p>The exam is in May. The canteen opens at {8|9} and is in the hall.</p>",
        "<p>考试 exam 在五月。食堂{八|九}点开门。</p>",
        "<p>{|<a href='/exam.pdf'>Notice</a>}</p>",
        "<marquee>{|Tender for the canteen • }Exam forms are out • Yoga day</marquee>",
        "<marquee>Tender for the canteen{ • Exam forms are out|}</marquee>",
        "<p>The canteen opens at eight.{ Exam forms are out now.|}</p>",
        "<marquee>{|<a href=/t>Tender for chairs</a> }<a href=/e>Exam forms are out</a></marquee>",
        "<ul>{|<li>Tender for chairs}<li>Exam forms are out<li>Yoga day</ul>",
        "<h2>Open</h2><ul>{<li>Exam forms|}<li>Yoga</ul><h2>Past</h2><ul>{|<li>Exam forms}</ul>",
    ],
)
def test_an_edit_about_something_else_does_not(text):
    assert not places(edited(*sides(text)), "exam")


@pytest.mark.parametrize(
    ("word", "text", "passes"),
    [
        ("in stock", "<p>{In|Not in} stock</p>", False),
        ("in stock", "<p>{Not in|In} stock</p>", True),
        ('"in stock"', "<p>The kettle {is|isn’t} in stock.</p>", False),
        ("in stock", "<p>{Items left: 0|In stock}</p>", True),
        ("in stock", "<p>Reviews: 0 • {Sold out|In stock}</p>", True),
        ("in stock", "<p>{3|0} in stock</p>", False),
        ("in stock", "<p>{0|10} in stock</p>", True),
        ("in stock", "<p>{Buy now|Email me when back in stock}</p>", False),
        ("in stock", "<p>Red is not in stock, {nor is blue|but blue is in stock}.</p>", True),
        ("in stock", "<p>No Frost {sold out|in stock}</p>", True),
        ("in stock", "<table><tr><td>Kettle<td>{In|Not in} stock<tr><td>Pan<td>Few</table>", False),
        ("in stock", "<table><tr><td>Offer<td>no<td>{Sold out|In stock}</table>", True),
        ("available", "<p>{Two|No} appointments are available.</p>", False),
        ("available", "<p>{No|Two} appointments are available.</p>", True),
        ("available", "<p>Version {1.9|2.0} available</p>", True),
        ("available", "<p>{Available|Unavailable} in Malmö</p>", False),
        ("tickets available", "<p>{40|No} tickets available</p>", False),
        ("sold out", "<p>The show is {|no longer }sold out.</p>", False),
        ("auf Lager", "<p>{Auf|Nicht mehr auf} Lager</p>", False),
        ("verfügbar", "<p>{Drei|Keine} Termine verfügbar</p>", False),
        ("en stock", "<p>Il {est|n’est plus} en stock.</p>", False),
        ("not in stock", "<p>{In|Not in} stock</p>", True),
        ("exam", "<p>There is {an|no} exam on Monday.</p>", True),
        ("refundable", "<p>Fees are {|not }refundable.</p>", True),
        ("reserved", "<p>Seats are {|not }reserved.</p>", True),
    ],
)
def test_a_denial_hides_only_a_word_for_availability(word, text, passes):
    assert bool(places(edited(*sides(text)), word)) is passes


def sides(text):
    return (re.sub(r"\{(.*?)\|(.*?)\}", side, text) for side in (r"\1", r"\2"))


def test_a_row_counts_unless_it_only_moved():
    before = rows("1|Exam forms", "2|Yoga day", "3|Parking")
    shifted = rows("1|Tender", "2|Exam forms", "3|Yoga day", "4|Parking")
    assert not places(edited(before, shifted), "exam")
    assert places(edited(before, rows("1|Yoga day", "2|Parking")), "exam")


def test_a_column_heading_counts_for_its_own_cells():
    def table(row):
        return rows(row, "Law|9 May|2", header="Course|Exam|Room")

    assert places(edited(table("Music|3 May|4"), table("Music|5 May|4")), "exam") == {"column"}
    assert not places(edited(table("Music|3 May|4"), table("Music|3 May|7")), "exam")


def test_an_items_title_counts_for_all_its_lines():
    assert places(edited(cards(1, 2, 3), cards(9, 2, 3)), "exam") == {"item"}
    assert not places(edited(cards(1, 2, 3), cards(1, 9, 3)), "exam")
