"""What is held back over several runs, and that it is only ever delayed."""

import itertools
import random

import pytest

from tests.support.commands import path_of
from tests.support.site import in_turn, page

LONG = "<p>" + "The office is on the ground floor of the old library building. " * 12 + "</p>"


def says(*paragraphs):
    return page("Office", "".join(f"<p>{text}</p>" for text in paragraphs))


def edits(ran):
    return {
        path_of(change["url"]): [(each["before"], each["after"]) for each in change["sections"]]
        for change in ran["changes"]
    }


@pytest.mark.slow
def test_rotation_staleness_and_tokens_beside_real_edits(site, watcher):
    quotes = (f"A wise saying, number {n} of many." for n in itertools.count())
    tokens = itertools.count()
    site.fill("/quote", "/status", "/stale", "/gap", "/token", "/once")
    site["/quote"] = lambda hit: says(next(quotes), "Fee: 40")
    site["/token"] = lambda hit: page(
        "Form", f"<p>Apply</p><input type=hidden value={next(tokens)}>"
    )
    site["/status"], site["/stale"] = says("Open"), says("Room 1")
    site["/gap"], site["/once"] = says("First part.", "Second part."), says("Monday")
    watcher.baseline(site.url())

    site["/quote"] = lambda hit: says(next(quotes), "Fee: 45")
    site["/status"] = says("Closed")
    site["/stale"] = in_turn(says("Room 2"), says("Room 1"), says("Room 2"))
    site["/gap"] = in_turn(says("First part."), site["/gap"])
    site["/once"] = in_turn(says("Friday"), 500, says("Friday"))
    assert edits(watcher.run()) == {
        "/quote": [("Fee: 40", "Fee: 45")],
        "/status": [("Open", "Closed")],
        "/once": [("Monday", "Friday")],
    }
    assert watcher.statuses()["/gap"] == watcher.statuses()["/stale"] == "suppressed"

    site["/status"] = says("Open")
    assert edits(watcher.run()) == {
        "/status": [("Closed", "Open")],
        "/stale": [("Room 1", "Room 2")],
    }
    assert edits(watcher.run()) == {}
    bodies = watcher.query("SELECT count(*) FROM bodies")
    assert [edits(watcher.run()) for _ in range(2)] == [{}, {}]
    assert watcher.query("SELECT count(*) FROM bodies") <= bodies


@pytest.mark.slow
def test_one_flicker_silences_no_later_price(site, watcher):
    site["/"] = says("Price: 40")
    watcher.baseline(site.url())
    site["/"] = in_turn(says("Price: 50"), says("Price: 40"))
    assert watcher.run().told == []
    told = []
    for price in (50, 60, 60, 75, 90, 90, 120):
        site["/"] = says(f"Price: {price}")
        told += [(int(a[7:]), int(b[7:])) for a, b in edits(watcher.run()).get("/", ())]
    assert told == [(40, 50), (50, 60), (60, 75), (75, 90), (90, 120)]


@pytest.mark.slow
def test_a_block_that_is_random_on_each_request_stays_quiet(site, watcher):
    offers = ["Try the blue plan today.", "Our green plan is the favourite."]
    site.fill("/two", "/four")
    site["/two"] = site["/four"] = says(offers[0])
    watcher.baseline(site.url())
    for path in ("/two", "/four"):
        site[path] = in_turn(says(offers[1]), says(offers[0]))
    assert watcher.run().told == []

    coin, die = random.Random(1), random.Random(2)
    site["/two"] = lambda hit: says(coin.choice(offers))
    site["/four"] = lambda hit: says(die.choice([*offers, "Red is new.", "Ask about gold."]))
    assert [watcher.run().told for _ in range(11)] == [[]] * 11
    site["/two"] = says("Both plans have ended.")
    assert edits(watcher.run())["/two"] == [(offers[0], "Both plans have ended.")]


@pytest.mark.slow
def test_small_edits_add_up_and_do_not_hide_a_large_one_behind_a_stale_cache(site, watcher):
    def office(fee, notice="Nothing to report."):
        return page("Office", f"<p>Fee: {fee}</p>{LONG}<p>{notice}</p>")

    closed = "The office is closed for the whole of the summer, and letters will go unanswered."
    site.fill("/drift", "/stale", "/tiny")
    site["/drift"] = site["/stale"] = site["/tiny"] = office(40)
    watcher.baseline(site.url(), min_change_ratio=0.05)

    site["/drift"], site["/tiny"] = office("40, payable in cash or by card"), office(41)
    site["/stale"] = in_turn(office(41, closed), office(41), office(41, closed))
    assert watcher.run().told == []
    site["/drift"] = office("40, payable in cash or by card, before the first day of term")
    told = edits(watcher.run())
    assert told["/drift"][0][0] == "Fee: 40"
    assert told["/stale"] == [("Fee: 40\n\nNothing to report.", f"Fee: 41\n\n{closed}")]
    assert watcher.run().told == []

    watcher.edit(min_change_ratio=0)
    assert watcher.run().told == []
    site["/tiny"] = office(42)
    assert edits(watcher.run()) == {"/tiny": [("Fee: 40", "Fee: 42")]}


def test_a_page_is_pending_until_it_has_differed_on_enough_checks(site, watcher):
    site.etags = True
    site.fill("/steady", "/busy", "/blip")
    site["/steady"] = site["/busy"] = site["/blip"] = says("Room 1")
    watcher.baseline(site.url(), stability_checks=2)

    site["/steady"] = site["/busy"] = site["/blip"] = says("Room 2")
    ran = watcher.run()
    assert (ran.told, ran["pending"]) == ([], 3)
    site["/busy"], site["/blip"] = says("Room 3"), says("Room 1")
    ran = watcher.run()
    assert edits(ran) == {"/steady": [("Room 1", "Room 2")], "/busy": [("Room 1", "Room 3")]}
    assert ran["pending"] == 0


def test_editing_a_noise_setting_is_never_an_alert(site, watcher):
    def home(count):
        body = f"<p>Visitors: {count}</p><p class=tip>Be early.</p><footer>Terms {count}</footer>"
        return page("Home", "<p>Welcome.</p>") + body

    site["/"] = home(1041)
    watcher.baseline(site.url())
    site["/"] = home(1077)
    assert watcher.run().told == []
    for settings in (
        {"content_selectors": ["footer"], "ignore_selectors": [".tip"], "noise_patterns": ["wel"]},
        {"noise": False, "ignore_selectors": [], "noise_patterns": []},
    ):
        watcher.edit(**settings)
        ran = watcher.run()
        assert (ran.code, ran.told) == (0, [])
    site["/"] = home(1090)
    assert watcher.run().told == [("changed", "/")]


def test_a_random_block_whose_fetches_agree_by_chance_is_told_once_at_most(site, watcher):
    blue, green = says("Try the blue plan today."), says("Our green plan is the favourite.")
    site["/"] = blue
    watcher.baseline(site.url())
    site["/"] = in_turn(green, green, blue, blue, blue, green)
    assert [len(watcher.run().told) for _ in range(3)] == [1, 0, 0]
