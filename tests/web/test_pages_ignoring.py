import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.site import page
from watcher import list_changes
from watcher.api.auditing import replay_watch
from watcher.api.ignoring import propose_rules
from watcher.api.watches import fetch_settings
from watcher.runs.proposals import family_pattern, selectors, text_pattern


def proposed(change):
    return {
        trial.rule.values[0]: [(alert.run, alert.effect) for alert in trial.alerts]
        for trial in propose_rules(change)
    }


@pytest.mark.parametrize(
    ("before", "after", "alike", "unlike"),
    [
        ("Seats left: 12", "Seats left: 9", "Seats left: 1,200", "Seats left: none"),
        ("On duty: Ana (A)", "On duty: Bo (A)", "On duty: Cy (A)", "On duty: Cy (B)"),
        ("As of 2027-01-04.", "As of 2027-01-05.", "As of 2028-02-01.", "Due as of 2027-01-04."),
        ("残り3席です", "残り4席です", "残り12席です", "満席です"),
        ("Queue is long", "Queue is very long", "Queue is not so long", "Queue is short"),
        ("", "Sale ends in 3 days", "Sale ends in 2 days", "Term ends in 2 days"),
    ],
)
def test_a_pattern_generalises_only_what_varied(before, after, alike, unlike):
    pattern = text_pattern(before, after)
    assert all(re.search(pattern, text) for text in (before or after, after, alike))
    assert not re.search(pattern, unlike)


@pytest.mark.parametrize(("before", "after"), [("40", "45"), ("Open", "Closed"), ("$4", "$5")])
def test_no_pattern_is_proposed_that_would_match_anything(before, after):
    assert text_pattern(before, after) is None


def test_a_family_of_addresses_keeps_its_host_and_escapes():
    pattern = family_pattern("http://a1.example:81/caf%C3%A9/2027")
    assert pattern == r"^http://a1\.example:81/caf%C3%A9/\d+$"
    assert family_pattern("http://a1.example/fees") is None


def test_a_selector_is_the_smallest_with_a_name_of_its_own():
    html = "<div class='content'><p>Open. <i class='mt-2 queue'>Wait 5</i></p><p>Fee 5</p></div>"
    assert selectors(html, [("Open. Wait 5", "Open. Wait 9")]) == [".queue"]
    assert selectors(html, [("Fee 5", "Fee 9")]) == []


def test_rules_are_proposed_tried_and_saved(client, site, watcher, monkeypatch):
    def hall(seats, notice="Bring a pen."):
        return page("Hall", f"<p class='seats'>Seats left: {seats}</p><p>{notice}</p>")

    site.fill("/hall")
    site["/hall"] = hall(12)
    target = {"url": site.url("/hall"), "selector": ".seats"}
    watcher.baseline(site.url(), targets=[target])
    for version in (hall(9), hall(7, "Bring your card.")):
        site["/hall"] = version
        watcher.run()
    of_page, of_target = sorted(list_changes("w")[:2], key=lambda change: bool(change.event))
    pattern = r"^Seats left: \d[\d.,]*$"

    rules = proposed(of_page)
    assert sorted(rules.pop(pattern)) == [(2, "goes"), (2, "goes"), (3, "goes"), (3, "shrinks")]
    assert rules.pop(".seats") == [(3, "shrinks"), (2, "goes")]
    assert list(rules.values()) == [[(3, "goes"), (2, "goes")]]
    assert list(proposed(of_target)) == [pattern]
    with monkeypatch.context() as patch:
        patch.setattr("watcher.api.ignoring.MOST_COMPARISONS", 1)
        assert proposed(of_page)[".seats"] == [(2, "goes")]

    def save(rule, tried):
        form = {"setting": "noise_patterns", "rule": rule, "tried": tried, "save": ""}
        return client.post(f"/watch/w/change/{of_page.cursor}/ignore", data=form)

    refused = save("Seats (", "Seats (")
    assert refused.status_code == 400
    assert LexborHTMLParser(refused.text).css_first("#rule").text() == "Seats ("
    assert "Does not hide this change" in save("Tables", pattern).text
    assert "noise_patterns" not in fetch_settings("w")
    assert save(pattern, pattern).status_code == 303
    site["/hall"] = hall(3, "Bring your card.")
    assert watcher.run().told == []


def test_a_sitewide_alert_is_replayed_as_one(site, watcher):
    def publish(minutes, fee):
        for path in ("/", "/a", "/b", "/c", "/d"):
            own = f"<p>The fee is {fee if path == '/a' else 1} at {path}.</p>"
            wait = f"<p class='queue'>The help desk answers in {minutes} minutes.</p>"
            site[path] = page(f"Page {path}", own + wait, to=("/a", "/b", "/c", "/d"))

    publish(5, 40)
    watcher.baseline(site.url())
    publish(9, 45)
    assert sorted(kind for kind, _ in watcher.run().told) == ["changed", "sitewide"]

    assert replay_watch("w", []).alerts == []
    replayed = replay_watch("w", [{"ignore_selectors": [".queue"]}])
    assert [(alert.effect, len(alert.pages)) for alert in replayed.alerts] == [("goes", 5)]
    assert replayed.unaffected == 1
    (sitewide,) = (change for change in list_changes("w") if change.pages)
    assert proposed(sitewide)[".queue"] == [(2, "goes")]
