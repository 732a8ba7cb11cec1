import json
import math
import re
from pathlib import Path

import pytest

from tests.support.events import events, moves
from tests.support.site import Reply, in_turn, page, redirect

MANUAL = Path(__file__).parents[3] / "docs" / "targets.md"


def plans(price, name="Basic"):
    value = f"<span class='price'>{price}</span>" if price else ""
    return page("Plans", f"<div id='plans'><div class='card'><b>{name}</b> {value}</div></div>")


def status(state):
    parts = [{"name": "Web", "state": "up"}, {"name": "API", "state": state}]
    return Reply(json.dumps({"parts": parts}), content_type="application/json")


def price_of(site, **fields):
    return [{"url": site.url(), "selector": ".price", **fields}]


def after(watcher, site, *versions):
    """What each version of the page gives, one run each."""
    told = []
    for version in versions:
        site["/"] = version
        told.append(moves(watcher.run()))
    return told


def test_the_manuals_file_runs_as_it_stands(site, watcher):
    text = re.search(r"```json\n(.*?)```", MANUAL.read_text(), re.S)[1]
    (watcher.folder / "prices.json").write_text(re.sub(r"https://[\w.]+", site.origin, text))
    unset = watcher("run", "prices.json")
    assert (unset.code, "STATUS_TOKEN" in unset.err, site.hits) == (2, True, [])

    watcher.env["STATUS_TOKEN"] = "s3cret-token"
    site["/plans"], site["/status"] = plans("40"), status("up")
    first = watcher.run(name="prices.json")
    assert (first["watch"], first["baseline"], first["warnings"]) == ("prices", True, [])
    assert site.asked_for("/status")[0].headers["authorization"] == "Bearer s3cret-token"
    assert "authorization" not in site.asked_for("/plans")[0].headers

    site.etags = True
    site["/plans"], site["/status"] = plans("45"), status("down: s3cret-token")
    waiting = watcher.run(name="prices.json")
    assert (waiting["pending"], waiting["targets"][0]["candidate"]) == (2, "45")
    again = watcher.run(name="prices.json")["targets"][0]
    assert (again["candidate_count"], again["not_modified"]) == (2, 1)
    ran = watcher.run(name="prices.json")
    assert moves(ran) == [("40", "45"), ("up", "down: (hidden)")]
    assert ran["usage"] == {"targets_registered": 2, "events_emitted": 2}

    price = events(ran)[0]
    assert (price["topic"], price["meta"]["confirmations"]) == ("change.127-0-0-1.plan-price", 3)
    assert price["confidence"] == pytest.approx(
        math.prod(price["meta"]["confidenceFactors"].values()), abs=1e-3
    )
    folder = watcher.db.parent / "feeds" / "prices"
    assert json.loads((folder / "events.json").read_text()) == events(ran)
    assert watcher("changes", "--format", "events", "--topic", "change.*.plan-*").json == price
    later = watcher("changes", "--format", "events", "--after", ran["changes"][0]["cursor"])
    assert later.json == events(ran)[1]
    shown = watcher("show", "prices").out
    assert re.search(r"value: +45\n", shown)
    assert "s3cret" not in shown + "".join(file.read_text() for file in folder.iterdir())


def test_one_value_needs_no_file(site, watcher):
    site["/"] = plans("40")
    arguments = {"name": site.url()}
    watch_id = watcher.run("--css", ".price", **arguments)["watch"]
    site["/"] = plans("45")
    ran = watcher.run("--css", ".price", "--fail-on-change", **arguments)
    assert (ran["watch"], ran.code, moves(ran)) == (watch_id, 1, [("40", "45")])
    assert watcher.run("--regex", r"price'>(\d+)", **arguments)["watch"] != watch_id
    assert watcher("run", site.url(), "--xpath", "//[").code == 2


@pytest.mark.slow
def test_a_candidate_restarts_is_dropped_or_is_confirmed(site, watcher):
    site["/"] = plans("40")
    watcher.baseline(targets=price_of(site), stability_checks=2)
    versions = ("41", "42", "40", None, "40", None)
    assert after(watcher, site, *map(plans, versions)) == [[]] * 6
    (lost,) = events(watcher.run())
    assert (lost["changeType"], lost["newValue"], lost["confidence"] < 0.5) == (
        "removed",
        None,
        True,
    )
    assert "matches nothing" in watcher.run()["warnings"][0]
    assert after(watcher, site, plans("40"), plans("40")) == [[], [(None, "40")]]


def test_the_window_closes_inside_one_run_for_targets_and_pages(site, watcher):
    site["/"], site["/plans"] = page("Home", "<p>Open.</p>"), plans("40")
    targets = [{"url": site.url("/plans"), "selector": ".price"}]
    checks = {"stability_checks": 3, "checks_per_run": 3, "check_interval_seconds": 0.01}
    watcher.baseline(site.url(), targets=targets, **checks)

    site["/"] = in_turn(page("Home", "<p>Shut.</p>"), page("Home", "<p>Open.</p>"))
    site["/plans"] = in_turn(plans("45"), plans("45"), plans("40"))
    assert watcher.run().told == []
    site["/"], site["/plans"] = page("Home", "<p>Closed.</p>"), plans("45")
    ran = watcher.run()
    assert (ran.told, ran["targets"][0]["checks"]) == ([("changed", "/"), ("changed", "/plans")], 3)


def test_slow_drift_is_told_once_it_adds_up(site, watcher):
    site["/"] = plans("aaaa bbbb cccc dddd")
    watcher.baseline(targets=price_of(site), min_change_ratio=0.15)
    assert after(watcher, site, plans("aaxx bbbb cccc dddd"), plans("aaxx bbxx cccc dddd")) == [
        [],
        [("aaaa bbbb cccc dddd", "aaxx bbxx cccc dddd")],
    ]


def test_editing_a_target_never_alerts_and_a_new_selector_carries_on(site, watcher):
    site["/"] = site["/new"] = plans("40")
    watcher.baseline(targets=price_of(site))
    watcher.edit(targets=price_of(site, selector=".card"))
    site["/"] = plans("45")
    assert moves(watcher.run()) == [("Basic 40", "Basic 45")]

    for edit in ({"selector": "b"}, {"headers": {"x": "y"}}, {"url": site.url("/new")}):
        watcher.edit(targets=price_of(site, id="t", **edit))
        assert watcher.run().told == []
    assert list(watcher.pages()) == ["/new"]


def test_targets_share_a_fetch_and_one_failure_spares_the_rest(site, watcher):
    site["/"], site["/api"] = plans("40 (updated 5 min ago)"), status("up")
    post = {"url": site.url("/api"), "method": "post", "body": {"q": 1}, "selector": "$..state"}
    watcher.baseline(targets=[*price_of(site), *price_of(site, selector="b"), post])
    assert sorted(site.page_hits()) == ["/", "/api"]
    sent = site.asked_for("/api")[0]
    assert (sent.method, sent.body, sent.headers["content-type"]) == (
        "POST",
        b'{"q": 1}',
        "application/json",
    )

    site["/"], site["/api"] = plans("40 (updated 9 min ago)", "Plus"), "{not json"
    ran = watcher.run()
    assert (ran.code, moves(ran), ran["suppressed"]) == (0, [("Basic", "Plus")], 1)
    assert "invalid JSON" in ran["targets"][2]["error"]


def test_a_wall_or_a_404_is_a_failure_and_not_a_lost_match(site, watcher):
    site["/"] = plans("40")
    watcher.baseline(targets=price_of(site))
    for wall in ("<title>Just a moment...</title><p>Checking your browser</p>", "", 404):
        site["/"] = wall
        ran = watcher.run()
        assert (ran.code, events(ran)) == (3, [])
    assert ran.told == [("unreachable", "/")]
    site["/"] = plans("40")
    assert watcher.run().told == [("recovered", "/")]


def test_a_value_that_masks_would_swallow_is_compared_unmasked(site, watcher):
    def publish(n):
        site["/"] = page(
            "Plans",
            f"<p id='stamp'>Last updated: {n} May</p><p id='views'>Visitors: 1,00{n}</p>"
            f"<p id='hash'>9f86d081884c7d6{n}</p><ul><li>{n} days ago<li>1 day ago</ul>"
            f"<p id='price'>Price: £{n}.00</p><p id='both'>Ticket 7{n}, updated 3 min ago</p>"
            f"<p id='state'>Open (updated {n} min ago)</p>",
        )
        meta = {"meta": {"updated_at": f"2027-05-0{n}T10:00:00Z", "views": n}}
        site["/api"] = Reply(json.dumps(meta), content_type="application/json")

    publish(3)
    names = ("#stamp", "#views", "#hash", "li", "#price", "#both", "#state")
    targets = [
        {"url": site.url(), "selector": x, "selector_type": "css", "label": x} for x in names
    ]
    for path in ("$.meta.updated_at", "$.meta", None):
        targets.append({"url": site.url("/api"), "selector": path, "label": path or "whole"})
    patterns = [r"£[\d.]+", r"ticket \d+"]
    assert watcher.baseline(targets=targets, noise_patterns=patterns)["warnings"] == []
    assert watcher.run().told == []

    publish(4)
    ran = watcher.run()
    told = {change["title"]: change["sections"][0] for change in ran["changes"]}
    assert set(told) == {"#stamp", "#views", "#hash", "li", "#price", "$.meta.updated_at", "$.meta"}
    assert (told["#stamp"]["before"], told["#stamp"]["after"], ran["warnings"]) == (
        "Last updated: 3 May",
        "Last updated: 4 May",
        [],
    )
    assert told["#price"]["after"] == "Price: £4.00"


def test_a_reset_starts_a_clean_baseline_once_and_keeps_the_history(site, watcher):
    site["/"] = plans("40")
    watcher.baseline(site.url(), targets=price_of(site))
    site["/"] = plans("45")
    assert len(watcher.run().told) == 2
    site["/"] = plans("50")
    reset = watcher.run("--reset")
    assert (reset["baseline"], reset.told, len(watcher("changes", "--json").json)) == (True, [], 2)

    watcher.edit(reset_state=True)
    site["/"] = plans("55")
    assert watcher.run().told == []
    site["/"] = plans("60")
    ran = watcher.run()
    assert (moves(ran), "reset_state" in ran["warnings"][0]) == ([("55", "60")], True)


def test_secrets_follow_no_redirect_to_another_host_and_reach_no_log(make_site, watcher):
    ours, theirs = make_site(), make_site()
    ours["/"] = redirect(theirs.url("/plans"))
    ours["/post"] = redirect(theirs.url("/post"), 307)
    theirs["/plans"] = plans("40")
    watcher.env["KEY"] = "s3cret-key"
    post = {"url": ours.url("/post"), "method": "POST", "body": "key=${KEY}"}
    watcher.create(targets=[*price_of(ours, headers={"X-Key": "${KEY}"}), post])
    done = watcher("run", "w", "--verbose")
    assert ours.asked_for("/post")[0].body == b"key=s3cret-key"
    assert theirs.page_hits() == ["/plans"]
    assert "s3cret" not in str([hit.headers for hit in theirs.hits]) + done.out + done.err


def test_an_echoed_secret_is_never_stored_and_a_new_one_is_no_change(site, watcher):
    def echo(note):
        return lambda hit: page("Plans", f"<p class=price>{hit.headers['x-key']} {note}</p>")

    site["/"], watcher.env["KEY"] = echo("is valid"), "plum-walrus-one"
    watcher.baseline(site.url(), targets=price_of(site), headers={"X-Key": "${KEY}"})
    watcher.env["KEY"] = "plum-walrus-two"
    assert watcher.run().told == []
    site["/"] = echo("has expired")
    ran = watcher.run()
    assert (len(ran.told), "walrus" in json.dumps(ran)) == (2, False)

    del watcher.env["KEY"]
    assert watcher("run", "w").code == 2
    assert "KEY" in watcher("status", "--check").out
    assert "walrus" not in watcher("history", "w", "/", "--raw").out


@pytest.mark.slow
def test_the_targets_that_time_left_out_go_first_next_time(site, watcher):
    site["/a"] = site["/b"] = plans("40")
    targets = [{"url": site.url(path), "selector": ".price"} for path in ("/a", "/b")]
    watcher.create(targets=targets, delay=30, max_seconds=1, obey_robots=False)
    first, second = watcher.run(), watcher.run()
    assert [[each["checks"] for each in ran["targets"]] for ran in (first, second)] == [
        [1, 0],
        [0, 1],
    ]
    assert "Time ran out" in first["warnings"][0]


def test_an_element_without_text_is_warned_of(site, watcher):
    site["/"] = page("Shop", '<p>Buy it.</p><meta itemprop="price" content="40">')
    watcher.create(targets=[{"url": site.url(), "selector": "meta[itemprop=price]"}])
    [warning] = watcher.run()["warnings"]
    assert "an element with no text" in warning


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ({"pw": "${PW}"}, rb'{"pw": "pa\"ss\\word &1"}'),
        ("user=a&pw=${PW}", b"user=a&pw=pa%22ss%5Cword+%261"),
        ("${PW}", rb'pa"ss\word &1'),
    ],
)
def test_a_secret_is_spelt_as_its_body_needs(site, watcher, body, sent):
    site["/"] = lambda hit: Reply(b"You sent " + hit.body, content_type="text/plain")
    watcher.env["PW"] = r'pa"ss\word &1'
    watcher.baseline(targets=[{"url": site.url(), "method": "POST", "body": body}])
    assert site.asked_for("/")[0].body == sent
    shown = watcher("history", "w", site.url(), "1", "--raw").out
    assert ("(hidden)" in shown, "word" in shown) == (True, False)


def test_history_asks_which_target_and_prove_takes_the_newest(site, watcher):
    site["/"] = page("Shop", "<p id=a>Tea 4</p><p id=b>Cake 6</p>")
    targets = [{"url": site.url(), "selector": f"#{name}", "label": name} for name in "ab"]
    watcher.baseline(targets=targets)
    site["/"] = page("Shop", "<p id=a>Tea 4</p><p id=b>Cake 7</p>")
    [change] = watcher.run()["changes"]
    asked = watcher("diff", "w", site.url())
    assert (asked.code, "Several targets" in asked.err) == (2, True)
    assert "Cake 7" in watcher("diff", "w", site.url(), "--target", "b").out
    watcher("prove", "w", site.url(), "--output", "proof.json")
    assert change["after_hash"] in (watcher.folder / "proof.json").read_text()
