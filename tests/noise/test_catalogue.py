import re
import tomllib
from datetime import UTC, datetime

import pytest

from scripts.noise_docs import MANUAL, with_tables
from tests.support.comparing import ARTICLE, read, rules
from tests.support.entries import calendar, event, item, rss
from tests.support.pictures import served, timetable
from tests.support.site import in_turn, page, redirect
from tests.verdicts.test_pushed_items import notices
from tests.verdicts.test_rotation import STORIES, with_box
from watcher.diff.blocks import compare_documents
from watcher.noise.entries import RuleKind
from watcher.noise.rules import CATALOGUE

TIMES = datetime(2027, 5, 3, 12, tzinfo=UTC), datetime(2027, 5, 9, 12, tzinfo=UTC)
LONG_ARTICLE = f"<div>{ARTICLE}{'<p>The bursar may agree to a plan of payments.</p>' * 20}</div>"
ON_ONE_PAGE = [name for name, rule in CATALOGUE.items() if rule.kind is not RuleKind.SITE]


def test_the_manual_is_in_step_with_the_entries():
    manual = MANUAL.read_text(encoding="utf-8")
    assert manual == with_tables(manual), "run: python scripts/noise_docs.py"


def difference_in_example(rule, **settings):
    settings |= {key: tuple(value) for key, value in tomllib.loads(rule.example_settings).items()}
    text = LONG_ARTICLE if rule.name == "teaser" else ARTICLE
    before, after = (
        read(text + re.sub(r"\{(.*?) → (.*?)\}", side, rule.example), **settings)
        for side in (r"\1", r"\2")
    )
    return compare_documents(before, after, rules(**settings), TIMES)


@pytest.mark.parametrize("name", ON_ONE_PAGE)
def test_an_example_is_held_back_by_its_rule(name):
    on = difference_in_example(CATALOGUE[name], enabled_rules=(name,))
    assert not on.edits
    assert name in {held.rule for held in on.held}
    off = difference_in_example(CATALOGUE[name], disabled_rules=(name,))
    assert name not in {held.rule for held in off.held}


def dress(site, shared):
    paths = [f"/{letter}" for letter in "abcdefg"]
    for path in ("/", *paths):
        site[path] = page(f"Page {path}", to=paths).replace("</main>", f"</main>{shared}")


def a_link_joins_a_menu(site, watcher):
    menu = "".join(
        f"<li><a href='/#{word}'>{word}</a>" for word in ("Art", "Law", "Music", "Sport")
    )
    dress(site, f"<ul>{menu}</ul>")
    watcher.baseline(site.url())
    dress(site, f"<ul>{menu}<li><a href='/#Maths'>Maths</a></ul>")


def a_quotation_rotates(site, watcher):
    quotations = ("Know thyself.", "Less is more.", "Time flies.")
    site["/"] = page("Home", f"<p>{quotations[0]}</p>")
    watcher.baseline(site.url())
    site["/"] = in_turn(*(page("Home", f"<p>{each}</p>") for each in quotations[1:]))


def a_notice_pushes_the_oldest(site, watcher):
    def listing(*numbers):
        items = "".join(f"<li>Circular {n} has been issued to all staff</li>" for n in numbers)
        return page("News", f"<ul>{items}</ul>", to=["/?page=2"])

    site["/"], site["/?page=2"] = listing(5, 4, 3), listing(2, 1)
    watcher.baseline(site.url())
    site["/"], site["/?page=2"] = listing(6, 5, 4), listing(3, 2, 1)


def a_page_is_read_late(site, watcher):
    dress(site, "")
    watcher.baseline(site.url())
    dress(site, "<p>The campus is closed tomorrow.</p>")
    late, site["/g"] = site["/g"], 503
    assert watcher.run().told == [("sitewide", "/")]
    site["/g"] = late


def a_link_follows_a_move(site, watcher):
    site["/"], site["/fees.html"] = page("Home", "<a href=/fees.html>Fees</a>"), page("Fees")
    watcher.baseline(site.url())
    site["/"] = page("Home", "<a href=/fees/>Fees</a>")
    site["/fees.html"], site["/fees/"] = redirect("/fees/", 301), page("Fees")


def a_language_comes_back(site, watcher):
    english = page("Fees", "<p>The fee is due in May.</p>").replace("<html>", "<html lang=en>")
    german = page("Gebühren", "<p>Zahlbar bis Mai.</p>").replace("<html>", "<html lang=de>")
    site["/"] = english
    watcher.baseline(site.url())
    site["/"] = german
    assert watcher.run().told == [("changed", "/")]
    site["/"] = english


def teasers_come_back(site, watcher):
    site["/"] = with_box(STORIES[:2])
    watcher.baseline(site.url())
    for first in (2, 4):
        site["/"] = with_box(STORIES[first : first + 2])
        watcher.run()
    site["/"] = with_box(STORIES[:2])


def a_notice_leaves_the_latest(site, watcher):
    site["/"] = notices(3, 2, 1)
    watcher.baseline(site.url())
    site["/"] = notices(4, 3, 2)


def a_feed_is_built_again(site, watcher):
    site["/"] = rss(item("Fees", "<pubDate>4 Jan 2021 06:17 GMT</pubDate>"))
    watcher.baseline(site.url())
    site["/"] = rss(item("Fees", "<pubDate>9 Jan 2021 08:30 GMT</pubDate>"))


def an_event_is_over(site, watcher):
    site["/"] = calendar(event("Concert", "20210503T190000Z"), event("Exam"))
    watcher.baseline(site.url())
    site["/"] = calendar(event("Exam"))


def a_picture_is_compressed(site, watcher):
    site["/"], site["/bus"] = page("Buses", "<img src=/bus>"), served(timetable())
    watcher.baseline(site.url())
    site["/bus"] = served(timetable(), "JPEG")


SITE_EXAMPLES = {
    "recompressed": a_picture_is_compressed,
    "build-date": a_feed_is_built_again,
    "past-event": an_event_is_over,
    "pushed-off-the-end": a_notice_leaves_the_latest,
    "rotation": teasers_come_back,
    "moved-link": a_link_follows_a_move,
    "known-language": a_language_comes_back,
    "template-menu": a_link_joins_a_menu,
    "volatile": a_quotation_rotates,
    "pushed-to-next-page": a_notice_pushes_the_oldest,
    "already-told": a_page_is_read_late,
}


@pytest.mark.parametrize("name", [name for name in CATALOGUE if name not in ON_ONE_PAGE])
def test_an_example_on_a_site_is_held_back_by_its_rule(name, site, watcher):
    SITE_EXAMPLES[name](site, watcher)
    watcher.run()
    assert {held["rule"] for held in watcher("explain", "w", "--json").json} == {name}
