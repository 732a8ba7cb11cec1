import pytest

from tests.verdicts.test_volatile import edit, text_of
from watcher.verdicts.listings import find_pushed, listing_of


@pytest.mark.parametrize(
    "later", ["/news?page=2", "/news/page/3", "/news?start=20", "/news_p2.html"]
)
def test_the_pages_of_a_listing_share_a_name(later):
    assert listing_of(f"example.edu{later}") == listing_of("example.edu/news")


def test_other_numbers_are_other_pages():
    assert listing_of("example.edu/news?id=2") != listing_of("example.edu/news?id=3")


def test_values_that_swap_between_pages_were_not_pushed():
    edits = {"/rooms": [edit("Open", "Closed")], "/rooms?page=2": [edit("Closed", "Open")]}
    assert find_pushed(edits, text_of) == {}
