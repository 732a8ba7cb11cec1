"""A watch that cannot see says so, once, and says when it can again."""

import json

import pytest

from tests.faults.planted import crash_on_write, prelude
from tests.support.commands import path_of, wait_until
from tests.support.hook import Hook
from tests.support.site import Reply, page, redirect
from watcher import get_watch

LOGIN = page("Sign in", "<form><input name=user><input type=password></form>")
SHELL = "<html><body><div id=root>Loading…</div><script src=/app.js></script></body></html>"


@pytest.fixture
def hook():
    server = Hook()
    yield server
    server.close()


def paths(count):
    return [f"/{name}" for name in "abcdefghijklmnopqrstuvwxyz"[:count]]


def health(watcher):
    """The word for it, and the exit code of `status --check`."""
    done = watcher("status", "--check", "--json")
    return done.json[0]["health"], done.code


def problem(watcher):
    return get_watch("w", db=watcher.db).problem


def runs(watcher, count):
    return [watcher.run().told for _ in range(count)]


def robots(rules):
    return Reply(f"User-agent: *\n{rules}", content_type="text/plain")


def test_pages_that_robots_txt_comes_to_bar(site, watcher):
    site.fill(*paths(10))
    watcher.baseline(site.url(), alert_after=2)
    site["/robots.txt"] = robots("Allow: /$\nDisallow: /")
    assert runs(watcher, 3) == [[], [("unreachable", "/a")], []]
    assert health(watcher) == ("degraded", 3)
    assert "10 pages failed in the last 3 runs: barred by robots.txt" in problem(watcher)

    site["/robots.txt"] = 404
    assert runs(watcher, 1) == [[("recovered", "/a")]]
    assert (health(watcher), problem(watcher)) == (("ok", 0), None)


@pytest.mark.slow
def test_a_few_failing_pages_degrade_from_a_tenth_on_and_pass_every_filter(site, hook, watcher):
    site.fill(*paths(14), "/broken", "/shut")
    site["/broken"], site["/shut"] = 404, 403
    receiver = {"url": hook.url(), "kinds": ["added"], "match": ["exam"]}
    watcher.baseline(site.url(), alert_after=2, notify=[receiver])
    assert runs(watcher, 1) == [[("unreachable", "/shut")]]
    assert (health(watcher), problem(watcher)) == (("ok", 0), None)

    site["/a"] = 403
    runs(watcher, 2)
    assert health(watcher) == ("ok", 0) and "HTTP 403" in problem(watcher)
    site["/b"] = 403
    runs(watcher, 3)
    assert health(watcher) == ("degraded", 3)
    assert [path for _, path in hook.told()] == ["/shut", "/a", "/b"]
    assert "Renew the cookie" in hook.changes()[-1]["note"]

    watcher.edit(url_exclude_patterns=["/[ab]$"])
    assert (runs(watcher, 1), health(watcher)) == ([[]], ("ok", 0))


def test_each_page_has_its_own_reason_and_recovery_waits_for_most(site, watcher):
    site.fill(*paths(7), *(f"/{n}" for n in range(8)))
    healthy = dict(site.routes)
    watcher.baseline(site.url(), alert_after=1)
    site.routes |= {"/a": 403, "/b": 403, "/c": 500, "/d": 202, "/e": LOGIN, "/f": "", "/g": 403}
    (change,) = watcher.run()["changes"]
    reasons = {section["heading"]: section["after"] for section in change["sections"]}
    assert len(reasons) == 5 and "HTTP 403 (3 pages)" in change["note"]
    assert site.url("/c") in reasons["HTTP 500"] and site.url("/a") not in reasons["HTTP 500"]
    log = watcher("log", "w").out
    assert (
        f"HTTP 500. <{site.url('/c')}>" in log and f"the page is blank. <{site.url('/f')}>" in log
    )

    site["/a"] = healthy["/a"]
    assert runs(watcher, 1) == [[]]
    site.routes |= {path: healthy[path] for path in paths(5)}
    (change,) = watcher.run()["changes"]
    assert (change["kind"], list(map(path_of, change["pages"]))) == ("recovered", paths(5))
    assert change["note"] == "Still failing: 2 pages."


def test_a_selector_that_never_matched_fails_until_it_is_mended_or_accepted(site, watcher):
    site["/"] = page("Plans", "<b class=price>9</b>")
    watcher.baseline(targets=[{"url": site.url(), "selector": ".prize"}], alert_after=2)
    (change,) = watcher.run()["changes"]
    assert change["kind"] == "unreachable" and "--accept no-match" in change["note"]
    assert health(watcher) == ("degraded", 3)

    watcher.edit(targets=[{"url": site.url(), "selector": ".price"}])
    assert (runs(watcher, 1), health(watcher)) == ([[("recovered", "/")]], ("ok", 0))

    watcher.edit(targets=[{"url": site.url(), "selector": ".sale"}])
    assert watcher("edit", "w", "--accept", "no-match").code == 0
    assert (runs(watcher, 2), health(watcher)) == ([[], []], ("waiting", 0))
    site["/"] = page("Plans", "<b class=sale>5</b>")
    assert (runs(watcher, 1), health(watcher)) == ([[("changed", "/")]], ("ok", 0))


@pytest.mark.slow
def test_a_value_that_has_gone_is_told_once_and_awaited(site, hook, watcher):
    site["/"] = page("Plans", "<b class=price>9</b>")
    targets = [{"url": site.url(), "selector": ".price"}]
    watcher.baseline(targets=targets, alert_after=1, notify=[hook.url()], match=["exam"])
    site["/"] = page("Plans")
    runs(watcher, 2)
    assert (hook.told(), health(watcher)) == ([("changed", "/")], ("waiting", 0))


@pytest.mark.parametrize("as_target", [False, True])
@pytest.mark.slow
def test_a_page_that_is_not_there_yet_is_told_once_and_awaited(site, hook, watcher, as_target):
    what = (
        {"targets": [{"url": site.url(), "selector": "h1"}]} if as_target else {"url": site.url()}
    )
    watcher.create(**what, alert_after=2, notify=[hook.url()], match=["exam"])
    assert [watcher.run().code for _ in range(3)] == [3, 3, 0]
    assert (hook.told(), health(watcher)) == ([("unreachable", "/")], ("waiting", 0))
    assert watcher("run", "w", "--quiet").out == ""
    site["/"] = page("Results")
    watcher.run()
    assert (hook.told()[1:], health(watcher)) == ([("recovered", "/")], ("ok", 0))


@pytest.mark.parametrize(("selector", "kind"), [(None, "added"), ("h1", "changed")])
def test_a_page_is_told_when_it_is_published(site, watcher, selector, kind):
    url = site.url("/results")
    watcher.create(
        **{"targets": [{"url": url, "selector": selector}]} if selector else {"url": url}
    )
    first = watcher("run", "w")
    assert first.code == 3
    assert f"{url} is not there" in first.out + first.err and "mistyped" in first.out + first.err
    assert (first.out + first.err).count("HTTP 404") == 1
    site["/results"] = 500
    assert watcher.run().code == 3
    site["/results"] = redirect("/results/2027")
    site["/results/2027"], site["/results/law"] = page("Marks", to=["law"]), page("Law")
    ran = watcher.run()
    [change] = ran["changes"]
    assert (change["kind"], ran["baseline"], "Marks" in str(change)) == (kind, False, True)
    assert watcher.run().told == []


def test_a_mistyped_address_that_is_corrected_takes_a_baseline(site, watcher):
    site["/results"] = page("Marks")
    watcher.create(site.url("/resluts"))
    assert "mistyped" in watcher.run()["error"]
    watcher.edit(url=site.url("/results"))
    ran = watcher.run()
    assert (ran.told, ran["baseline"], health(watcher)) == ([], True, ("ok", 0))


def test_a_start_page_that_leaves_the_scope(site, make_site, watcher):
    site.fill("/a", "/b")
    watcher.baseline(site.url(), alert_after=2)
    site["/"] = redirect(make_site("127.0.0.2").url())
    assert runs(watcher, 3) == [[("moved", "/")], [("unreachable", "/")], []]
    assert health(watcher) == ("degraded", 3) and "edit w --url" in problem(watcher)


@pytest.mark.parametrize(("body", "state"), [(LOGIN, "login-page"), (SHELL, "empty-page")])
def test_a_baseline_that_is_not_the_page(site, watcher, body, state):
    site["/"] = body
    assert state in watcher.baseline(site.url(), render="never", alert_after=2)["warnings"][0]
    assert (runs(watcher, 1), health(watcher)) == ([[("unreachable", "/")]], ("degraded", 3))
    watcher.edit(accept=[state])
    assert (runs(watcher, 1), health(watcher)) == ([[("recovered", "/")]], ("ok", 0))


def test_a_short_page_with_a_login_box_is_no_login_page(site, watcher):
    form = "<p>The club meets on Mondays.</p><form><input type=password></form>"
    site["/"] = page("Chess club", form, to=paths(6))
    assert watcher.baseline(site.url(), alert_after=1)["warnings"] == []


@pytest.mark.slow
def test_pages_that_hang_fail_and_starve_no_others(site, watcher):
    site.fill(*paths(8))
    watcher.baseline(site.url(), alert_after=2)
    watcher.edit(max_seconds=4)
    for path in paths(4):
        site[path] = lambda hit: site.closing.wait() and None
    site["/h"] = page("Page /h", "<p>Now with news.</p>")
    assert runs(watcher, 1) == [[("changed", "/h")]]
    site["/"], site["/new"] = page("Home", to=[*paths(8), "/new"]), page("New")
    assert runs(watcher, 1) == [[("added", "/new"), ("unreachable", "/a")]]
    assert health(watcher) == ("degraded", 3) and "max_seconds" in problem(watcher)


@pytest.mark.slow
def test_a_target_that_hangs_leaves_time_for_a_site_of_one_page(site, watcher):
    site["/"], site["/fee"] = page("Home", "<p>Old words.</p>"), page("Fee")
    watcher.baseline(site.url(), targets=[{"url": site.url("/fee"), "selector": "h1"}])
    watcher.edit(max_seconds=4)
    site["/"] = page("Home", "<p>New words.</p>")
    site["/fee"] = lambda hit: site.closing.wait() and None
    assert watcher.run().told == [("changed", "/")]


@pytest.mark.slow
def test_a_page_that_cannot_be_compared_starves_no_others(site, watcher):
    site.fill("/a", "/b")
    watcher.baseline(site.url(), noise_patterns=["(a|aa)+$"], alert_after=1)
    watcher.edit(max_pages=2)
    site["/a"], site["/b"] = page("Page /a", f"<p>{'a' * 60}!</p>"), page("Page /b", "<p>News.</p>")
    assert runs(watcher, 3) == [[("unreachable", "/a")], [], [("changed", "/b")]]


@pytest.mark.slow
def test_a_dead_receiver_is_told_to_the_others_and_to_cron_once(site, hook, watcher):
    site["/"], hook["/dead"] = page("Fees", "<p>40</p>"), 500
    watcher.baseline(site.url(), alert_after=2, notify=[hook.url("/dead"), hook.url()])
    site["/"] = page("Fees", "<p>45</p>")
    watcher.run()
    assert health(watcher) == ("ok", 0)
    printed = [watcher("run", "w", "--quiet").out for _ in range(2)]
    assert "Unreachable: The receiver" in printed[0] and printed[1] == ""
    assert " — answered HTTP 500" in printed[0]
    assert [kind for kind, _ in hook.told()] == ["changed", "unreachable"]
    assert health(watcher) == ("degraded", 3) and "500" in problem(watcher)

    hook["/dead"] = 200
    assert watcher("notify").code == 0
    assert health(watcher) == ("ok", 0)
    watcher.run()
    assert hook.told()[2:] == [("recovered", "/")]
    assert {kind for kind, _ in hook.told("/dead")} == {"changed"}


@pytest.mark.slow
def test_a_run_that_is_refused_is_told(site, hook, watcher):
    site["/"] = page("Home")
    watcher.create(site.url(), alert_after=2, notify=[hook.url()], headers={"X-Key": "${KEY}"})
    assert [watcher("run", "w", "--max-pages", 9).code for _ in range(3)] == [2, 2, 2]
    (change,) = hook.changes()
    assert change["kind"] == "unreachable" and "KEY is not set" in change["note"]
    assert "KEY is not set" in json.loads((watcher.feeds / "summary.json").read_text())["error"]
    assert "KEY is not set" in watcher("log", "w").out
    assert health(watcher) == ("failing", 3)
    watcher.env["KEY"] = "a-long-key"
    watcher.run()
    assert hook.told()[1:] == [("recovered", "/")]


def test_an_unusable_feed_folder_and_a_crash_are_told(site, hook, watcher):
    site["/"] = page("Home")
    watcher.baseline(site.url(), alert_after=2, notify=[hook.url()])
    (watcher.folder / "taken").touch()
    assert watcher("run", "w", "--feed-dir", "taken").code == 2
    assert watcher.run(prelude=prelude(crash_on_write, "page_states")).code == 3
    assert "ZeroDivisionError" in hook.changes()[0]["note"]
    assert "Traceback" in watcher("log", "w").out
    assert "feed folder" in watcher("log", "w", "--run", 2, "--json").json[1]["message"]
    assert watcher("log", "w", "--run", 9).code == 2


def test_runs_that_are_always_killed_are_told_by_the_next(site, hook, watcher):
    site["/"] = lambda hit: site.closing.wait() and None
    watcher.create(site.url(), alert_after=2, notify=[hook.url()])
    for number in range(1, 4):
        started = watcher.start("run", "w")
        wait_until(lambda number=number: len(site.asked_for("/")) == number)
        started.process.kill()
        started.wait()
    assert "killed" in hook.changes()[0]["note"]
    assert "killed" in watcher("log", "w").out


@pytest.mark.parametrize("start", [404, 500])
def test_a_target_that_fails_while_the_site_is_down_has_its_own_alert(
    site, make_site, watcher, start
):
    shop = make_site("127.0.0.2")
    site["/"], shop["/price"] = start, page("Price")
    watcher.create(
        site.url(), targets=[{"url": shop.url("/price"), "selector": "h1"}], alert_after=1
    )
    assert runs(watcher, 2) == [[("unreachable", "/")], []]
    shop["/price"] = 403
    (change,) = watcher.run()["changes"]
    assert change["pages"] == [shop.url("/price")] and "exclude" not in change["note"]
    assert watcher("status").out.count("HTTP 403") <= 1


def test_a_watch_of_a_sitemap_that_cannot_be_read(site, watcher):
    site.fill("/a")
    site["/sitemap.xml"] = Reply(site.url("/a"), content_type="text/plain")
    watcher.baseline(site.url(), crawl_mode="sitemap", alert_after=2)
    site["/sitemap.xml"] = 403
    assert runs(watcher, 2) == [[], [("unreachable", "/sitemap.xml")]]
    assert health(watcher) == ("degraded", 3) and "HTTP 403" in problem(watcher)


@pytest.mark.parametrize("command", [["log", "w"], ["changes"], ["show", "w"], ["notify"]])
def test_looking_into_a_missing_store_does_not_create_it(watcher, command):
    assert (watcher(*command).code, watcher.db.exists()) == (2, False)


def test_an_outage_is_not_said_again_for_each_target(site, watcher):
    site["/"] = site["/b"] = page("Plans", "<b>9</b>")
    targets = [{"url": site.url(path), "selector": "b"} for path in ("/", "/b")]
    watcher.baseline(targets=targets, retries=0)
    site["/b"] = Reply("Down", status=500)
    (warning,) = watcher("run", "w", "--json").json["warnings"]
    assert "could not be checked: HTTP 500" in warning
    site["/"] = Reply("Down", status=500)
    summary = watcher("run", "w", "--json").json
    assert "HTTP 500" in summary["error"] and not summary["warnings"]
