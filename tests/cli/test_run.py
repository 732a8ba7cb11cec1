import json
import os
import pty
import signal
import subprocess
import sys

import feedparser
import pytest

from tests.faults import planted
from tests.faults.planted import prelude
from tests.support.commands import wait_until
from tests.support.site import page

SUMMARY_KEYS = (
    "watch run baseline stopped_by pages_ok pages_failed not_modified beyond_cap added removed"
    " moved changed unchanged suppressed pending unverified structural body near_duplicates"
    " warnings changes"
)
CHANGE_KEYS = (
    "id cursor watch run detected_at kind category url title before_hash after_hash backfill"
    " fields sections to pages part_of"
)
FEEDS = ("atom.xml", "rss.xml", "feed.json")


def fees(amount):
    return page("Fees", f"<h2>Tuition</h2><p>The fee is {amount} a term.</p>")


def test_a_url_makes_its_watch_once_and_quiet_prints_only_news(site, watcher):
    site["/"] = fees(40)
    assert "baseline taken" in watcher("run", site.url(), "--id", "w").out
    quiet = watcher("run", site.url("/index.html"), "--quiet", "--fail-on-change")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")

    site["/"] = fees(45)
    news = watcher("run", site.url(), "--quiet")
    assert news.code == 0
    assert "- The fee is 40 a term." in news.out
    assert "+ The fee is 45 a term." in news.out
    assert [watch["id"] for watch in watcher("list", "--json").json] == ["w"]


def test_the_feed_folder_holds_this_run_and_quiet_runs_leave_the_feeds_alone(site, watcher):
    site["/"] = fees(40)
    watcher.baseline(site.url(), only_changes=True)
    site["/"] = fees(45)
    ran = watcher.run()
    assert set(ran) >= set(SUMMARY_KEYS.split())
    assert set(ran["changes"][0]) >= set(CHANGE_KEYS.split())
    assert json.loads((watcher.feeds / "summary.json").read_text()) == ran
    assert json.loads((watcher.feeds / "changes.json").read_text()) == ran["changes"]
    assert json.loads((watcher.feeds / "pages.jsonl").read_text())["status"] == "changed"
    site["/"] = fees(50)
    watcher.run()
    feeds = [(watcher.feeds / name).read_bytes() for name in FEEDS]

    watcher.run()
    assert [(watcher.feeds / name).read_bytes() for name in FEEDS] == feeds
    assert json.loads((watcher.feeds / "changes.json").read_text()) == []
    assert (watcher.feeds / "pages.jsonl").read_text() == ""
    for name in FEEDS[:2]:
        entries = feedparser.parse(watcher.feeds / name).entries
        assert len({entry.id for entry in entries}) == 2
        assert all("Tuition" in entry.title and entry.link == site.url() for entry in entries)
    assert not list(watcher.db.parent.glob("*-wal"))


def test_a_settings_file_names_its_watch_and_its_edits_apply(site, watcher):
    site.fill("/a", "/b")
    settings = watcher.folder / "uni.toml"
    settings.write_text(f'startUrl = "{site.url()}"\nmaxPages = 2\n')
    assert watcher.run(name=settings)["pages_ok"] == 2
    settings.write_text(f'url = "{site.url()}"\n')
    ran = watcher.run(name="uni.toml")
    assert (ran["watch"], ran["pages_ok"], ran["changes"][0]["backfill"]) == ("uni", 3, True)


def test_over_several_watches_the_highest_code_wins_and_all_are_run(make_site, watcher):
    up, down = make_site(), make_site()
    up["/"] = fees(40)
    down.fallback = 403
    watcher.create(up.url(), id="up", schedule="2h")
    watcher.create(down.url(), id="down")
    done = watcher("run", "--all", "--json", "--feed-dir", "out")
    summaries = [json.loads(line) for line in done.out.splitlines()]
    assert (done.code, [each["pages_ok"] for each in summaries]) == (3, [1, 0])
    assert (watcher.folder / "out" / "up" / "atom.xml").exists()
    assert watcher("run", "--due").err == "No watch is due.\n"

    mistaken = watcher("run", "nope", "up", "--json")
    assert (mistaken.code, mistaken.json["watch"]) == (2, "up")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "--all"),
        (["run", "ww"], "did you mean 'w'"),
        (["run", "ftp://127.0.0.1/"], "not a web address"),
        (["run", "missing.toml"], "missing.toml"),
        (["run", "w", "--max-pages", "0"], "max_pages"),
        (["run", "w", "--set", "max_page=3"], "max_pages"),
        (["run", "w", "--exclude", "("], "url_exclude_patterns"),
        (["run", "w", "--set", "ca_bundle=nowhere.pem"], "ca_bundle"),
        (["run", "w", "--feed-dir", "file/feeds"], "feed folder"),
        (["run", "w", "--db", "file/store.db"], "cannot be used"),
        (["run", "w", "--db", "file"], "cannot be used"),
        (["create", "http://${HOST}/"], "write the host out"),
        (["create", "http://127.0.0.1/", "--id", "w"], "already"),
        (["edit", "w", "--set", "id=x"], "keeps its id"),
        (["changes", "--since", "soon"], "not a time"),
        (["pages", "w", "--format", "xls"], "csv"),
    ],
)
def test_a_mistake_gets_one_sentence_and_exit_2(site, watcher, arguments, words):
    watcher.create(site.url())
    (watcher.folder / "file").write_text("This is no folder and no store. " * 10)
    done = watcher(*arguments)
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert words in done.err
    assert site.hits == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_cut_short_records_nothing_and_excludes_a_second(site, watcher, stop):
    site["/"] = page("Home", "<p>Open.</p>", to=["/slow"])
    site["/slow"] = slow = page("Slow")
    watcher.baseline(site.url())
    site["/"] = page("Home", "<p>Closed.</p>", to=["/slow"])
    site["/slow"] = lambda hit: site.closing.wait() and None
    first = watcher.start("run", "w", "--json")
    wait_until(lambda: len(site.asked_for("/slow")) == 2)

    second = watcher("run", "w")
    assert (second.code, "already running" in second.err) == (3, True)
    os.kill(first.pid, stop)
    done = first.wait()
    assert (done.code, done.json["stopped_by"], done.json["changes"]) == (3, "cancelled", [])

    site["/slow"] = slow
    assert watcher.run().told == [("changed", "/")]


@pytest.mark.parametrize(
    "fault",
    [
        prelude(planted.crash_spider_start),
        prelude(planted.crash_spider_callback),
        prelude(planted.crash_parser, "45"),
        prelude(planted.crash_last_pipeline),
        prelude(planted.crash_on_write, "changes"),
        prelude(planted.crash_on_feed_file),
    ],
    ids=["start", "callback", "parser", "pipeline", "commit", "feeds"],
)
def test_a_fault_in_our_own_code_exits_3_and_loses_no_change(site, watcher, fault):
    site["/"] = fees(40)
    watcher.baseline(site.url())
    site["/"] = fees(45)
    done = watcher("run", "w", prelude=fault)
    assert (done.code, "watcher itself failed" in done.out) == (3, True)
    assert "Traceback" not in done.out + done.err
    assert watcher.run().told == [("changed", "/")]
    assert len(watcher("changes", "--json").json) == 1


@pytest.mark.slow
def test_a_terminal_gets_colour_but_never_a_pages_escape_codes(site, watcher):
    site["/"] = fees(40)
    watcher.baseline(site.url())
    site["/"] = fees("45 \x1b]0;title\x07")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "watcher", "run", "w"]
    environment = {**watcher.env, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            os.close(ours)
    assert b"\x1b[" in shown
    assert b"45" in shown
    assert b"\x1b]0;" not in shown


def test_the_feeds_catch_up_with_a_run_that_wrote_elsewhere(site, watcher):
    site["/"] = fees(40)
    watcher.baseline(site.url())
    site["/"] = fees(45)
    watcher.run("--feed-dir", "elsewhere")
    watcher.run()
    assert len(feedparser.parse(watcher.feeds / "atom.xml").entries) == 1


def test_one_watch_with_bad_stored_settings_is_named_and_stops_no_other(site, watcher):
    site["/"] = fees(40)
    watcher.create(site.url(), id="old")
    watcher.create(site.url())
    retired = "json_set(settings, '$.disabled_rules', json_array('retired'))"
    watcher.query(f"UPDATE watches SET settings = {retired} WHERE id = 'old'")
    done = watcher("run", "--all", "--json")
    assert (done.code, done.json["watch"], done.err.startswith("old: ")) == (2, "w", True)


def test_a_quiet_run_speaks_when_a_page_begins_to_fail(site, watcher):
    site.fill("/a", "/b")
    watcher.baseline(site.url())
    site["/a"] = 500
    first, second = (watcher("run", "w", "--quiet") for _ in range(2))
    assert (first.code, "1 failed" in first.out, second.out) == (0, True, "")


def test_all_says_so_when_every_watch_is_paused(site, watcher):
    watcher.create(site.url(), paused=True)
    assert "Every watch is paused" in watcher("run", "--all").err
