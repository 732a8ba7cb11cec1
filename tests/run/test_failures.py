"""Failures, walls, removals and moves: none may lose a change or pass for one."""

import uuid

from tests.faults.planted import crash_on_write, prelude
from tests.support.commands import path_of
from tests.support.site import Reply, in_turn, page, redirect

PATHS = [f"/{name}" for name in ("art", "law", "maths", "music", "physics", "zoology")]
ROBOT_CHECK = "<title>Just a moment...</title><p>Checking your browser before you go on.</p>"


def fees(amount):
    return page("Fees", f"<p>The fee is {amount} a term.</p>")


def cut_off(hit):
    hit.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n<h1>Law</h1>")


def test_walls_and_broken_replies_are_failures_and_the_return_is_quiet(site, watcher):
    site.fill(*PATHS, "/a", "/b", "/c")
    healthy = dict(site.routes)
    watcher.baseline(site.url())

    site["/check"] = site["/art"] = ROBOT_CHECK
    site["/law"], site["/maths"], site["/music"] = cut_off, "", redirect("/check")
    site["/physics"] = 403
    ran = watcher.run()
    assert (ran.code, ran.told, ran["pages_failed"]) == (0, [], 5)
    assert "robot check" in watcher.pages()["/music"]["error"]

    site.routes.update(healthy)
    assert watcher.run().told == []
    assert set(watcher.statuses().values()) == {"unchanged"}


def test_a_lasting_failure_is_told_once_and_the_edit_made_meanwhile_follows(site, watcher):
    site.fill("/fees", "/staff")
    site["/fees"] = fees(40)
    watcher.baseline(site.url())
    site["/fees"] = 502
    assert [watcher.run().told for _ in range(4)] == [[], [], [("unreachable", "/fees")], []]
    site["/fees"] = fees(45)
    assert sorted(watcher.run().told) == [("changed", "/fees"), ("recovered", "/fees")]


def test_a_site_that_is_down_is_one_entry_and_then_one_more(site, watcher):
    site.fill(*PATHS)
    watcher.baseline(site.url(), alert_after=2)
    healthy, site.routes, site.fallback = site.routes, {"/robots.txt": 404}, 500
    runs = [watcher.run() for _ in range(3)]
    assert [(ran.code, ran.told) for ran in runs] == [(3, []), (3, [("unreachable", "/")]), (3, [])]
    site.routes, site.fallback = healthy, 404
    assert watcher.run().told == [("recovered", "/")]


def test_only_a_confirmed_404_removes_a_page_and_its_return_is_added(site, watcher):
    site.fill("/jobs", "/grants", "/blip", "/orphan", "/barred", "/late", "/later")
    site["/late"] = site["/later"] = 500
    watcher.baseline(site.url())

    site["/"] = page("Home", to=["/jobs", "/late", "/later"])
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /barred", content_type="text/plain")
    site["/jobs"], site["/blip"] = 410, in_turn(404, site["/blip"])
    site["/grants"], site["/late"], site["/later"] = "<p>Sorry, no such page</p>", fees(1), 404
    ran = watcher.run()
    assert sorted(ran.told) == [("added", "/late"), ("changed", "/grants"), ("removed", "/jobs")]
    assert "Sorry, no such page" in str(ran["changes"])
    statuses = watcher.statuses()
    assert [statuses[path] for path in ("/blip", "/orphan", "/barred", "/late")] == [
        *("unchanged", "unchanged", "failed", "added")
    ]
    assert watcher.run().told == []

    site["/jobs"], site["/later"] = page("Jobs"), page("Later")
    ran = watcher.run()
    assert ran.told == [("added", "/jobs"), ("added", "/later"), ("unreachable", "/barred")]
    assert not any(change["backfill"] for change in ran["changes"])


def test_moves_are_told_once_and_a_new_address_inherits_the_reference(site, make_site, watcher):
    elsewhere = make_site("127.0.0.2")
    site.fill("/grants", "/away", "/old", "/fees")
    site["/fees"] = fees(40)
    watcher.baseline(site.url())

    site["/new"], site["/costs"] = site["/old"], fees(45)
    site["/grants"], site["/away"] = redirect("/"), redirect(elsewhere.url())
    site["/old"], site["/fees"] = redirect("/new", 301), redirect("/costs", 301)
    ran = watcher.run()
    assert {path_of(c["url"]): (c["kind"], c["to"]) for c in ran["changes"]} == {
        "/grants": ("moved", site.url()),
        "/away": ("moved", elsewhere.url()),
        "/old": ("moved", site.url("/new")),
        "/fees": ("moved", site.url("/costs")),
        "/costs": ("changed", None),
    }
    assert (watcher.run().told, elsewhere.hits) == ([], [])


def test_a_bad_deploy_is_a_failure_until_it_has_lasted(site, watcher):
    site.fill(*PATHS)
    healthy = dict(site.routes)
    watcher.baseline(site.url(), alert_after=2)

    site["/oops"] = page("Oops")
    site.routes.update(dict.fromkeys(PATHS, redirect("/oops")))
    ran = watcher.run()
    assert (ran.code, ran.told, ran["pages_failed"]) == (3, [], 6)
    site.routes.update(healthy)
    assert watcher.run().told == []

    site.routes.update(dict.fromkeys(PATHS, 404))
    site["/"] = page("Home", "<p>We have moved.</p>")
    ran = watcher.run()
    assert (ran.code, ran.told) == (3, [("changed", "/")])
    ran = watcher.run()
    assert (ran.code, ran.told) == (0, [("removed", path) for path in PATHS])


def test_pages_that_collapse_into_one_text_have_failed(site, watcher):
    site.fill(*PATHS)
    healthy = dict(site.routes)
    watcher.baseline(site.url())
    for path in PATHS:
        site[path] = page("Hmm", f"<p>Something broke. Quote {uuid.uuid4()} to the desk.</p>")
    ran = watcher.run()
    assert (ran.code, ran.told, ran["pages_failed"]) == (3, [], 6)

    site.routes.update(healthy)
    watcher.edit(ignore_selectors=["h1", "p"])
    ran = watcher.run()
    assert (ran.code, ran.told, ran["pages_failed"]) == (0, [], 0)


def test_a_304_after_a_run_that_broke_does_not_hide_the_edit(site, watcher):
    site.etags = True
    site["/"] = fees(40)
    watcher.baseline(site.url())
    site["/"] = fees(45)
    ran = watcher.run(prelude=prelude(crash_on_write, "changes"))
    assert (ran.code, ran.told) == (3, [])
    assert watcher.run().told == [("changed", "/")]
    ran = watcher.run()
    assert (ran.told, ran["not_modified"]) == ([], 1)


def test_three_pages_with_one_reply_fail_only_if_nothing_of_the_site_is_in_it(site, watcher):
    courses = ("/art", "/law", "/music")
    site.fill(*courses, "/a", "/b", "/c")
    watcher.baseline(site.url())
    for path in courses:
        site[path] = "<h1>Palaamme pian</h1>"
    ran = watcher.run()
    assert (ran.told, ran["pages_failed"]) == ([], 3)
    assert "Palaamme pian" in watcher.pages()["/art"]["error"]
    for path in courses:
        site[path] = page("Applications are closed", to=["/"])
    assert "Applications are closed" in str(watcher.run()["changes"])
