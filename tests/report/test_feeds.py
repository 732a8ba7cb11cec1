import json

import feedparser
import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.report.samples import INFO, ODD, SITE, backfill, change, everywhere, section
from watcher.records import ChangeKind
from watcher.report.feeds import FEED_ENTRIES, render_feed

pytestmark = pytest.mark.parametrize("fmt", ["atom", "rss", "jsonfeed"])


def read(changes, fmt):
    """(id, title, link, date, HTML) of each entry."""
    data = render_feed(INFO, changes, fmt).encode()
    if fmt == "jsonfeed":
        keys = "id", "title", "url", "date_published", "content_html"
        return [tuple(item[key] for key in keys) for item in json.loads(data)["items"]]
    feed = feedparser.parse(data)
    assert not feed.bozo
    assert feed.feed.title == "University"
    return [(e.id, e.title, e.link, e.published, e.summary) for e in feed.entries]


def test_an_empty_feed_is_valid_and_dated_by_its_watch(fmt):
    assert read([], fmt) == []
    assert fmt == "jsonfeed" or "2027" in render_feed(INFO, [], fmt)


def test_an_entry_names_its_sections_and_marks_the_words(fmt):
    [(entry_id, title, link, _, html)] = read([change()], fmt)
    assert entry_id == f"urn:uuid:{change().id}"
    assert (title, link) == ("Tuition: The fee is 40 → 45 a term", f"{SITE}fees")
    assert "is <del>40</del> a" in html
    assert "is <ins>45</ins> a" in html


def test_entries_are_newest_first_and_keep_their_ids_and_dates(fmt):
    first, second = change(1), change(2, run=3, detected_at="2027-01-05T00:00:00Z")
    newer, older = read([first, second], fmt)
    assert [older] == read([first], fmt)
    assert newer[0] != older[0]


def test_odd_characters_never_break_a_feed(fmt):
    [(*_, html)] = read([everywhere(ODD)], fmt)
    assert "a < b & c ]]>" in LexborHTMLParser(html).text()


def test_backfill_is_one_entry_for_each_run(fmt):
    later, earlier = read(backfill(range(30)) + backfill([31], run=3), fmt)
    assert "30 older pages" in earlier[1]
    assert later[0] != earlier[0] == read(backfill(range(5, 30)), fmt)[0][0]


@pytest.mark.parametrize(
    "members",
    [
        {"after": "word " * 200_000},
        {"after": "| a | b |\n| - | - |\n" + "| | |\n" * 50_000},
        {"sections": [section("a", "b", f"Part {n}") for n in range(5000)]},
        {"kind": ChangeKind.UNREACHABLE, "pages": [f"{SITE}{n}" for n in range(50_000)]},
    ],
)
def test_a_huge_change_stays_readable_and_says_it_was_cut(fmt, members):
    [(_, title, _, _, html)] = read([change(**members)], fmt)
    assert len(title) < 200
    assert len(html) < 15_000
    assert any(words in html for words in ("Shortened", "more sections", "49,990 more pages"))


def test_a_feed_holds_all_of_the_latest_run_and_no_more_than_200_otherwise(fmt):
    large = [change(n, sections=[]) for n in range(FEED_ENTRIES + 7)]
    assert len(read(large, fmt)) == FEED_ENTRIES + 7
    assert len(read([*large, change(999, run=3)], fmt)) == FEED_ENTRIES
