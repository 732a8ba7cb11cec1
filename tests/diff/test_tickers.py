"""A ticker's entries are items, with links or without."""

import watcher
from tests.support.site import page

OLDER = ("Parking during the fair", "Lost property is here", "Bus passes are renewed")


def items(before, after):
    pages = (page("Home", f"<marquee>{' | '.join(each)}</marquee>") for each in (before, after))
    return [(each["kind"], each["title"]) for each in watcher.compare(*pages).items]


def test_a_line_of_plain_text_that_moves_along():
    assert items(OLDER, ("Exam dates are out", *OLDER[:2])) == [("added", "Exam dates are out")]


def test_a_line_in_which_only_some_entries_are_links():
    new = '<a href="/exams">Exam dates are out</a>'
    assert items(OLDER, (new, *OLDER[:2])) == [("added", "Exam dates are out")]


def test_a_line_that_is_edited_in_the_middle_is_no_ticker():
    assert items(OLDER, (OLDER[0], "Lost property is gone", OLDER[2])) == []
