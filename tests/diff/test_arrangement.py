"""Where a block's place is content, and where it says nothing."""

import pytest

from tests.support.comparing import ARTICLE, compare, held_by, told, vary

SOCIAL = (
    "<ul><li><a href=https://video.example/hill>Videos</a>"
    "<li><a href=https://photos.example/hill>Photos</a></ul>"
)


def entries(names, tag="ol"):
    return f"<{tag}>{''.join(f'<li>Candidate {name}' for name in names)}</{tag.split()[0]}>"


@pytest.mark.parametrize(
    ("after", "shown"),
    [
        ("BACD", ["1\\. Candidate B", "2\\. Candidate A"]),
        ("DABC", ["1\\. Candidate D"]),
        ("XABCD", ["- Candidate X"]),
        ("AXCDB", ["- Candidate X", "5\\. Candidate B"]),
    ],
)
def test_an_entry_that_passes_another_in_a_numbered_list_is_told(after, shown):
    [(_, now)] = told(vary(ARTICLE + "{}", entries("ABCD"), entries(after)))
    assert now.split("\n\n") == shown


def test_an_entry_has_the_number_that_a_reader_sees():
    found = vary(ARTICLE + "{}", *(entries(x, "ol start=11") for x in ("ABC", "CAB")))
    assert told(found) == [("13\\. Candidate C", "11\\. Candidate C")]


@pytest.mark.parametrize("tag", ["ul", "ol style='list-style: none'"])
def test_the_order_of_a_list_without_numbers_is_not(tag):
    assert held_by(vary(ARTICLE + "{}", entries("ABC", tag), entries("CAB", tag))) == {"moved"}


def test_a_ranking_of_links_beside_the_main_text_is_not_its_content():
    text = "".join(
        f"<p>{n}. {'We keep your marks for six years after you leave. ' * 6}" for n in range(6)
    )
    page = f"<div><h1>Privacy</h1>{text}</div><div><h2>Oft gelesen</h2><ol>{{}}</ol></div>"
    first, second = "<li><a href=/a>Hours</a>", "<li><a href=/b>Maps</a>"
    assert not vary(page, first + second, second + first).changed


def test_a_numbered_list_may_move_whole():
    note = ARTICLE.removeprefix("<h1>Fees</h1>")
    notes = "".join(note.replace("Tuition", fee) for fee in ("Rent", "Board", "Tuition"))
    assert held_by(compare(entries("AB") + notes, notes + entries("AB"))) == {"moved"}


def moved(markup, stays=""):
    page = (
        "<h2>Open</h2><p>Apply by post.</p>" + stays + "{}<h2>Closed</h2><p>These are full.</p>{}"
    )
    return compare(page.format(markup, ""), page.format("", markup))


@pytest.mark.parametrize(
    "markup",
    [
        SOCIAL,
        "<div><a href=https://video.example/h>Videos</a> <a href=https://b.example/>Blog</a></div>",
        "<div class=x1><a href=/visit><img src=/visit.png alt='Visit us'></a></div>",
        "<div class=x1><a href=/visit>Come to our open day in May</a></div>",
    ],
)
def test_social_links_and_banners_belong_to_no_heading(markup):
    assert held_by(moved(markup)) == {"moved"}


@pytest.mark.parametrize(
    ("markup", "stays"),
    [
        ("<ul><li><a href=/piano>Piano</a><li><a href=/law>Law</a></ul>", ""),
        ("<p><a href=/piano>Piano for adults who never played</a></p>", ""),
        ("<div class=x1><a href=/apply>Apply now</a></div>", ""),
        ("<div class=x1><img src=/full.png alt='Sold out'></div>", ""),
        (SOCIAL, "<ul><li><a href=https://sounds.example/hill>Sounds</a></ul>"),
    ],
)
def test_what_its_heading_is_about_is_told(markup, stays):
    assert moved(markup, stays).changed
