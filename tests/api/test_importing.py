import json

import pytest

from tests.support.site import page
from watcher import UsageError, edit_watch, list_watches
from watcher.api.importing import Defaults, import_file
from watcher.api.watches import fetch_settings

TWINS = """\
url: https://example.edu/plans#1
filter: [{css: .a}]
---
url: https://example.edu/plans#2
filter: [{css: .b}]
---
name: News
url: https://example.edu/news
"""


@pytest.fixture
def imported(tmp_path):
    def run(text, **options):
        (tmp_path / "jobs").write_text(text)
        return [(each.id, each.outcome) for each in import_file(tmp_path / "jobs", **options)]

    return run


def test_a_dry_run_makes_no_store(imported, watcher):
    planned = imported(TWINS, dry_run=True)
    assert not watcher.db.parent.exists()
    assert imported(TWINS) == planned


@pytest.mark.parametrize(("given", "schedule"), [(None, "1d"), ("6h", "6h"), ("off", None)])
def test_a_job_with_no_interval_runs_daily_unless_told_otherwise(tmp_path, given, schedule):
    (tmp_path / "jobs").write_text(TWINS)
    added = import_file(tmp_path / "jobs", Defaults(schedule=given))
    assert [each.schedule for each in added] == [schedule] * 3


@pytest.mark.parametrize("config", ["urlwatch.yaml", "config.yaml"])
def test_jobs_get_the_defaults_of_the_configuration_beside_them(tmp_path, config):
    (tmp_path / config).write_text("""\
report: {stdout: {enabled: true}}
job_defaults:
  all: {_note: For all jobs, timeout: 9, headers: {X-A: all, X-B: all}}
  url: {timeout: 7, https_proxy: "http://127.0.0.1:3128"}
  browser:
""")
    (tmp_path / "jobs").write_text("""\
name: plain
url: https://example.edu/a
headers: {x-b: own}
---
name: browser
navigate: https://example.edu/b
""")
    assert [each.not_carried for each in import_file(tmp_path / "jobs")] == [[], []]
    plain, browser = fetch_settings("plain"), fetch_settings("browser")
    assert (plain["timeout"], plain["proxy"]) == (7, "http://127.0.0.1:3128")
    assert plain["headers"] == {"X-A": "all", "x-b": "own"}
    assert (browser["timeout"], browser.get("proxy")) == (9, None)


@pytest.mark.parametrize("broken", ["job_defaults: [", "job_defaults: {all: 3}"])
def test_defaults_that_cannot_be_read_stop_only_a_job_file(imported, tmp_path, broken):
    (tmp_path / "config.yaml").write_text(broken)
    with pytest.raises(UsageError, match=r"config\.yaml may hold job_defaults"):
        imported(TWINS)
    assert imported("https://example.edu/") == [("example-edu", "added")]
    (tmp_path / "config.yaml").write_text("of_another_program: [")
    assert len(imported(TWINS)) == 3


def test_no_duplicates_even_after_edits(imported):
    ids = [name for name, _ in imported(TWINS)]
    assert (ids[0], len(set(ids)), ids[2]) == ("example-edu-plans", 3, "news")
    for name in ids[:2]:
        edit_watch(name, {"targets": [{"url": "example.org", "selector": ".c"}]})
    edit_watch("news", {"url": "example.org/moved", "schedule": "1h"})
    assert imported(TWINS) == [(name, "already there") for name in ids]
    assert len(list_watches()) == 3


def test_a_namesake_is_another_watch(imported, watcher):
    watcher.create("example.org", id="news")
    added = imported(TWINS)[2]
    assert added[0].startswith("news-") and added[1] == "added"
    again = imported("name: News\nurl: example.net\n---\n" + TWINS)
    assert [outcome for _, outcome in again] == ["added", *["already there"] * 3]


@pytest.mark.slow
def test_a_file_with_no_usable_job_fails(watcher):
    (watcher.folder / "jobs").write_text("command: touch ran")
    done = watcher("import", "jobs")
    assert (done.code, "never run" in done.out) == (2, True)
    assert not (watcher.folder / "ran").exists()


@pytest.mark.parametrize("filters", [[], ["main"]])
def test_an_imported_watch_tells_a_change_and_not_what_it_ignores(watcher, site, filters):
    def show(price, extra=""):
        site["/"] = page("Shop", f"<p>A plan costs {price} crowns.</p>{extra}", to=["/other"])

    watch = {
        "title": "w",
        "url": site.url(),
        "include_filters": filters,
        "subtractive_selectors": [".tip"],
        "ignore_text": ["sponsored by", "/^Slot \\d+/"],
        "headers": {"Cookie": "a=b"},
    }
    (watcher.folder / "jobs").write_text(json.dumps({"watching": {"a": watch}}))
    assert watcher("import", "jobs").out == f"added: w {site.url()}\n"
    noise = (
        "<p>Now Sponsored by 3 large firms</p><ul><li>Slot 4 is free for anyone</li></ul>"
        "<p class=tip>Try the soup of the day</p>"
    )
    for extra in ("", noise, ""):
        show(40, extra)
        ran = watcher.run()
        assert (ran.code, ran["changes"], ran["warnings"]) == (0, [], [])
    show(45)
    assert "45 crowns" in json.dumps(watcher.run()["changes"])
    assert {hit.path for hit in site.hits} == {"/robots.txt", "/"}
    assert site.asked_for("/")[0].headers["cookie"] == "a=b"


def test_an_imported_post_is_sent_and_compared(imported, watcher, site):
    site["/"] = page("Found", "<p>One course, ref AB</p>")
    imported(f"name: w\nurl: {site.url()}\ndata: {{q: a b}}\nfilter: [{{re.sub: 'ref [A-Z]+'}}]")
    watcher.run()
    site["/"] = page("Found", "<p>One course, ref CD</p>")
    assert watcher.run()["changes"] == []
    site["/"] = page("Found", "<p>Two courses, ref CD</p>")
    assert len(watcher.run()["changes"]) == 1
    assert {(hit.method, hit.body) for hit in site.asked_for("/")} == {("POST", b"q=a+b")}
