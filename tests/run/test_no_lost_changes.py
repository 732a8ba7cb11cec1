"""Edits, outages and overrides that once cost a change."""

import pytest

from tests.support.site import Reply, page

PATHS = ["/art", "/law", "/maths"]


def fee(amount):
    return page("Fees", f"<p>Fee <b>{amount}</b> a term</p>")


def in_two_languages(path):
    english = f"<p>The office of {path} opens on weekdays.</p>"
    german = f"<p>Das Büro für {path} ist werktags geöffnet.</p>"
    return lambda hit: page(
        path, german if hit.headers.get("accept-language") == "de" else english, to=PATHS
    )


@pytest.mark.parametrize("edit", [{"Cookie": "sid=second"}, {"User-Agent": "mine"}, "proxy"])
def test_a_change_is_told_though_the_request_changed_too(site, make_site, watcher, edit):
    site["/"] = fee(40)
    targets = [{"url": site.url(), "selector": "b"}]
    watcher.baseline(site.url(), targets=targets, headers={"Cookie": "sid=first"})
    site["/"] = fee(90)
    if edit == "proxy":
        proxy = make_site()
        proxy[site.url()] = site["/"]
        watcher.edit(proxy=proxy.origin)
    else:
        watcher.edit(headers=edit)
    changes = watcher.run()["changes"]
    assert len(changes) == 2
    for change in changes:
        assert "40" in change["sections"][0]["before"] and "90" in change["sections"][0]["after"]
        assert "request changed" in change["note"]
    assert watcher.run().told == []


def test_a_target_with_another_body_takes_a_new_baseline(site, watcher):
    site["/"] = lambda hit: fee(hit.body.decode())
    target = {"url": site.url(), "selector": "b", "method": "POST", "id": "fee"}
    watcher.baseline(targets=[{**target, "body": "40"}])
    watcher.edit(targets=[{**target, "body": "90"}])
    assert watcher.run().told == []


def test_another_language_is_one_change_and_for_one_run_moves_no_reference(site, watcher):
    site.routes = {path: in_two_languages(path) for path in ("/", *PATHS)}
    watcher.baseline(site.url())
    (change,) = watcher.run("--set", 'headers={"Accept-Language": "de"}')["changes"]
    assert "No reference was moved" in change["note"]
    ran = watcher.run()
    assert (ran.told, ran["unchanged"]) == ([], 4)

    watcher.edit(headers={"Accept-Language": "de"})
    ran = watcher.run()
    (change,) = ran["changes"]
    assert (len(change["pages"]), ran["baseline"]) == (4, False)
    assert "most pages now differ" in change["note"]
    assert watcher.run().told == []


def test_an_override_for_one_run_hides_no_change_from_the_next(site, watcher):
    site["/"] = fee(40)
    watcher.baseline(site.url())
    site["/"] = fee(90)
    assert watcher.run("--set", 'headers={"User-Agent": "mine"}').told == [("changed", "/")]
    assert watcher.run().told == [("changed", "/")]


@pytest.mark.slow
def test_a_footer_edit_that_stays_is_kept_and_counters_are_not(site, watcher):
    def run(number, visitors):
        footer = f"<footer><p>Mill Lane {number}</p><p>Visitors: {visitors}</p></footer>"
        site["/"] = page("Home").replace("</body>", footer)
        assert watcher.run().told == []

    watcher.create(site.url())
    numbers = ["0142", "0142", "0142", "0199", "0199", "0555", "0199", "0199", "0777", "0777"]
    for count, number in enumerate(numbers):
        run(number, 1000 + count // 2)
    versions = watcher("history", "w", "/", "--json").json
    assert [each["held_back"] for each in versions] == [False, True, True]
    assert "Mill Lane 0199" in watcher("history", "w", "/", "2").out
    assert len(watcher("search", "0199", "--json").json["hits"]) == 1
    replayed = watcher("replay", "w", "--set", "content_selectors=footer", "--json").json
    assert any("0142" in str(each) and "0199" in str(each) for each in replayed["alerts"])


def test_a_page_that_failed_at_the_baseline_is_added_as_backfill(site, watcher):
    site.fill("/late")
    site["/late"] = 500
    watcher.baseline(site.url())
    site["/late"] = fee(40)
    assert [(c["kind"], c["backfill"]) for c in watcher.run()["changes"]] == [("added", True)]


@pytest.mark.parametrize("down", [["/", *PATHS], ["/art"]])
def test_a_reset_keeps_the_references_of_pages_that_are_down(site, watcher, down):
    site.fill(*PATHS)
    site["/art"] = fee(40)
    healthy = dict(site.routes)
    watcher.baseline(site.url(), targets=[{"url": site.url("/art"), "selector": "b"}])
    site.routes |= dict.fromkeys(down, "<h1>Down for maintenance</h1>")
    assert "kept the old baseline" in str(watcher.run("--reset")["warnings"])
    site.routes = healthy | {"/art": fee(90)}
    assert watcher.run().told == [("changed", "/art")] * 2


def test_a_reset_after_a_redesign_forgets_the_old_addresses(site, watcher):
    site.fill(*(f"/old{n}" for n in range(6)))
    watcher.baseline(site.url())
    site.routes = {}
    site.fill("/new")
    ran = watcher.run("--reset")
    assert (ran.code, ran.told, watcher.run().told) == (0, [], [])


def test_a_202_holding_page_is_a_failure(site, watcher):
    site["/"] = fee(40)
    watcher.baseline(site.url())
    site["/"] = Reply(page("One moment", "<p>Your place is being kept.</p>"), 202)
    ran = watcher.run()
    assert (ran.code, ran.told) == (3, []) and "HTTP 202" in ran["error"]


def test_retry_after_is_remembered_and_one_pages_wait_is_its_own(site, watcher):
    paths = [f"/{name}" for name in "abcdefghijkl"]
    site.fill(*paths)
    watcher.baseline(site.url(), concurrency=1)
    site["/a"] = Reply("", 503, {"Retry-After": "3600"})
    for _ in range(2):
        ran = watcher.run()
        assert (ran.code, ran["pages_ok"], ran["pages_failed"]) == (0, 12, 1)
    assert len(site.asked_for("/a")) == 2

    site.routes |= dict.fromkeys(["/", *paths], Reply("", 429, {"Retry-After": "3600"}))
    assert watcher.run().code == 3
    site.hits.clear()
    ran = watcher.run()
    assert (ran.code, site.hits) == (3, []) and "Retry-After" in ran["error"]


def test_a_new_baseline_shows_the_small_edits_of_the_other_pages(site, watcher):
    site.routes = {path: in_two_languages(path) for path in ("/", *PATHS)} | {"/art": fee(40)}
    watcher.baseline(site.url())
    site["/art"] = fee(90)
    watcher.edit(headers={"Accept-Language": "de"})
    (change,) = watcher.run()["changes"]
    assert change["sections"][0]["path"][0] == site.url("/art")
    assert "90" in change["sections"][0]["after"]
