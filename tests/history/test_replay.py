"""`watcher replay`: how the alerts that were told would differ under other settings."""

import json

from tests.support.commands import path_of
from tests.support.site import in_turn, page

LONG = "<p>" + "The office is on the ground floor of the old library building. " * 12 + "</p>"
PATHS = ("/a", "/b", "/c", "/d", "/e")


def replay(watcher, *flags):
    return watcher("replay", "w", "--json", *flags).json


def effects(replayed):
    return [(each["run"], each["effect"], path_of(each["url"])) for each in replayed["alerts"]]


def texts(alert):
    return [(section["before"], section["after"]) for section in alert["sections"]]


def test_an_alert_grows_or_goes_and_todays_settings_are_told_apart(site, watcher):
    def office(fee, views):
        return page("Office", f"<p class=fee>Fee: {fee}</p>{LONG}<p>Views: {views}</p>")

    site["/"] = office(40, 1041)
    watcher.baseline(site.url())
    site["/"] = office(45, 1077)
    (told,) = watcher.run()["changes"]

    same = replay(watcher)
    assert (same["alerts"], same["unaffected"], same["compared"]) == ([], 1, 1)
    (grown,) = replay(watcher, "--no-noise")["alerts"]
    assert (grown["effect"], texts(grown)) == ("grows", [("Views: 1041", "Views: 1077")])
    (gone,) = replay(watcher, "--set", "min_change_ratio=0.2")["alerts"]
    assert (gone["effect"], gone["already"]) == ("goes", False)
    assert texts(gone) == [("Fee: 40", "Fee: 45")]
    assert gone["headline"] == told["headline"] and "45" in gone["headline"]

    watcher.edit(ignore_selectors=[".fee"])
    (gone,) = replay(watcher)["alerts"]
    assert (gone["effect"], gone["already"]) == ("goes", True)


def test_a_replayed_alert_has_the_items_and_facts_that_were_told(site, watcher):
    def shop(price, *names):
        offer = {"@type": "Offer", "price": price, "priceCurrency": "GBP"}
        data = json.dumps({"@type": "Product", "name": "Kettle", "offers": offer})
        items = "".join(f"<li><a href='/{x}'>A review of it by {x}</a></li>" for x in names)
        script = f'<script type="application/ld+json">{data}</script>'
        return page("Kettle", f"{script}<p>£{price}</p><ul>{items}</ul>")

    site["/"] = shop(40, "Ann", "Bob", "Cy")
    watcher.baseline(site.url(), max_depth=0)
    site["/"] = shop(45, "Di", "Ann", "Bob", "Cy")
    (told,) = watcher.run()["changes"]
    (gone,) = replay(watcher, "--ignore-selector", "main")["alerts"]
    for name in ("headline", "items", "facts"):
        assert gone[name] and gone[name] == told[name]


def test_every_alert_of_an_excluded_page_goes(site, watcher):
    site.fill("/kept", "/old/edited", "/old/removed")
    watcher.baseline(site.url())
    site.fill("/kept", "/old/edited", "/old/added")
    site["/kept"] = site["/kept"].replace("All", "More")
    site["/old/edited"] = site["/old/edited"].replace("All", "Less")
    del site["/old/removed"]
    assert len(watcher.run().told) == 4

    replayed = replay(watcher, "--exclude", "/old/")
    paths = ("/old/added", "/old/edited", "/old/removed")
    assert effects(replayed) == [(2, "goes", path) for path in paths]
    assert replayed["unaffected"] == 1


def test_a_sitewide_alert_goes_or_shrinks_as_one(site, watcher):
    def dress(top):
        site.fill(*PATHS)
        for path in PATHS:
            site[path] = site[path].replace("<main>", f"<main>{top}")

    dress("")
    watcher.baseline(site.url())
    dress("<p class=shut>The campus is shut.</p><p class=bus>No buses run today.</p>")
    assert watcher.run().told == [("sitewide", "/a")]

    assert replay(watcher)["alerts"] == []
    (shrunk,) = replay(watcher, "--ignore-selector", ".bus")["alerts"]
    assert (shrunk["effect"], texts(shrunk)) == ("shrinks", [("", "No buses run today.")])
    for flags in (("--ignore-selector", ".bus, .shut"), ("--exclude", "/[a-e]$")):
        (gone,) = replay(watcher, *flags)["alerts"]
        assert (gone["effect"], tuple(map(path_of, gone["pages"]))) == ("goes", PATHS)


def test_what_other_fetches_and_pages_explained_comes_only_without_its_rule(site, watcher):
    def listing(*numbers):
        items = "".join(f"<li>Circular {n} has been issued to all staff</li>" for n in numbers)
        return page("News", f"<ul>{items}</ul>", to=["/news?page=2"])

    site.fill("/tip", "/news")
    site["/tip"] = page("Tip", "<p>Come early.</p>")
    site["/news"], site["/news?page=2"] = listing(5, 4, 3), listing(2, 1)
    watcher.baseline(site.url())
    site["/tip"] = in_turn(page("Tip", "<p>Bring a pen.</p>"), page("Tip", "<p>Ask us.</p>"))
    site["/news"], site["/news?page=2"] = listing(6, 5, 4), listing(3, 2, 1)
    assert watcher.run().told == [("changed", "/news")]

    assert replay(watcher)["alerts"] == []
    assert effects(replay(watcher, "--set", "disabled_rules=volatile")) == [(2, "comes", "/tip")]
    pushed = 'disabled_rules=["pushed-to-next-page", "pushed-off-the-end"]'
    assert effects(replay(watcher, "--set", pushed)) == [
        (2, "grows", "/news"),
        (2, "comes", "/news?page=2"),
    ]


def test_a_targets_alerts_come_go_shrink_and_grow(site, watcher):
    def offer(price, seats, views):
        parts = f"<p>Price: {price}</p><p class=seats>Seats: {seats}</p><p>Views: {views}</p>"
        return page("Offer", f"<div id=offer>{parts}</div>")

    site["/"] = offer(40, 7, 1041)
    watcher.baseline(targets=[{"url": site.url(), "selector": "#offer"}])
    for version in (offer(40, 6, 1041), offer(45, 5, 1058), offer(45, 5, 1077)):
        site["/"] = version
        watcher.run()

    same = replay(watcher)
    assert (same["alerts"], same["unaffected"]) == ([], 2)
    ignored = replay(watcher, "--ignore-selector", ".seats")
    assert effects(ignored) == [(2, "goes", "/"), (3, "shrinks", "/")]
    assert all(alert["target"] for alert in ignored["alerts"])
    assert effects(replay(watcher, "--no-noise")) == [(3, "grows", "/"), (4, "comes", "/")]
    assert effects(replay(watcher, "--set", "min_change_ratio=0.9")) == [
        (2, "goes", "/"),
        (3, "goes", "/"),
    ]
