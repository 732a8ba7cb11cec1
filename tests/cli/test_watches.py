import csv
import io
import subprocess
import sys
from pathlib import Path

import click
import feedparser
import pytest

from tests.support.site import page
from watcher import get_watch
from watcher.cli import cli


def test_create_edit_show_and_delete(site, watcher):
    flags = ["--max-pages", "5", "--no-noise", "--schedule-seconds", "7200"]
    secret = ["--set", 'headers={"Authorization": "Bearer SECRET"}']
    assert watcher("add-site", site.url(), "--id", "w", *flags, *secret).out == "w\n"
    (watcher.folder / "more.yaml").write_text("delay: 2\n")
    assert watcher("edit", "w", "--config", "more.yaml", "--set", "max_pages=").code == 0

    assert watcher("show", "w", "--json").json["settings"] == {
        "id": "w",
        "url": site.url(),
        "delay": 2,
        "headers": {"Authorization": "(hidden)"},
        "noise": False,
        "schedule": "2h",
    }
    shown = watcher("show", "w").out
    assert "delay = 2" in shown
    assert "SECRET" not in shown

    kept, dropped = site.url("/kept"), site.url("/SECRET")
    watcher.edit(notify=[dropped, kept], schedule="@daily")
    edited = watcher("edit", site.url(), "--notify", kept, "--schedule", "off")
    assert ("Removed 1 receiver: http" in edited.err, "SECRET" in edited.err) == (True, False)
    assert get_watch("w", db=watcher.db).next_run is None
    assert watcher("verify").out.startswith("There is nothing to verify")
    unasked = watcher("delete", "w")
    assert (unasked.code, "--yes" in unasked.err, watcher("show", "w").code) == (2, True, 0)
    assert watcher("delete", "w", "--yes").code == 0
    assert watcher("list", "--json").json == []


def test_status_check_fails_for_a_failing_or_overdue_watch(site, watcher):
    site["/"] = home = page("Home")
    watcher.baseline(site.url(), schedule="1h")
    assert watcher("status", "--check").code == 0

    watcher.query("UPDATE runs SET started_at = '2020-01-01T00:00:00Z'")
    overdue = watcher("status", "--check")
    assert (overdue.code, "overdue" in overdue.out) == (3, True)

    site["/"] = 500
    assert watcher("run", "--due").code == 3
    failing = watcher("status", "--check")
    assert (failing.code, "HTTP 500" in failing.out) == (3, True)
    assert watcher("status").code == 0

    site["/"] = home
    watcher.run()
    assert watcher("status", "--check").code == 0


def test_changes_and_pages_in_each_format(site, watcher):
    site.fill("/fees")
    watcher.baseline(site.url())
    site["/fees"] = page("Page /fees", "<p>40 a term.</p>")
    watcher.run()
    site["/fees"] = page("=SUM(A1)", "<p>45 a term.</p>")
    watcher.run()

    first, second = watcher("changes", "w", "--format", "json").json
    assert watcher("changes", "--after", first["cursor"], "--since", "7d", "--json").json == [
        second
    ]
    assert watcher("changes", "w", "--since", "2999-01-01", "--json").json == []
    assert len(feedparser.parse(watcher("changes", "--format", "atom").out).entries) == 2
    assert "45 a term" in watcher("changes", "w", "--format", "md").out
    assert "w: 1 change;" in watcher("show", "w").out
    assert "All about" not in watcher("diff", "w").out

    rows = list(csv.DictReader(io.StringIO(watcher("pages", "w", "--format", "csv").out)))
    assert [row["status"] for row in rows] == ["unchanged", "changed"]
    assert (rows[1]["title"], rows[1]["previous_title"]) == ("'=SUM(A1)", "Page /fees")
    (row,) = watcher("pages", "w", "--only-changes", "--format", "json").json
    assert (row["url"], row["category"]) == (site.url("/fees"), "both")


def test_reading_makes_no_store(watcher):
    for command in (["changes"], ["status", "--check"], ["backup", "-o", "copy.db"]):
        done = watcher(*command, "--db", "typo.db")
        assert (done.code, "There is no store" in done.err) == (2, True)
    for command in (["list"], ["changes"], ["search", "fee"]):
        done = watcher(*command, "--json", "--db", "typo.db")
        assert (done.code, done.json and done.json["hits"]) == (0, [])
    assert not list(watcher.folder.glob("*.db"))
    assert "no watches yet" in watcher("status").err


@pytest.mark.parametrize("named_by", ["--db", "WATCHER_DB", "default"])
def test_an_unattended_command_fails_without_a_store_and_makes_none(watcher, site, named_by):
    option = ["--db", "typo/watcher.db"] if named_by == "--db" else []
    if named_by == "default":
        del watcher.env["WATCHER_DB"]
    for command in (["list"], ["status"], ["proof-worker", "--once"]):
        assert "There is no store" in watcher(*command, *option).err
    for command in (
        ["run", "--due", "--quiet"],
        ["run", "--all"],
        ["dispatch", "--due", "--node", site.url()],
        ["status", "--check"],
    ):
        done = watcher(*command, *option)
        assert (done.code, "There is no store" in done.err) == (2, True)
    assert [each for each in watcher.folder.iterdir() if each.suffix not in (".out", ".err")] == []


def test_status_shows_warnings_and_a_dispatched_watch_names_its_node(make_site, watcher):
    site, node = make_site(), make_site()
    site.fill("/a", "/b")
    unmatched = {"url": site.url(), "selector": "#no"}
    warnings = watcher.baseline(site.url(), max_pages=1, targets=[unmatched])["warnings"]
    status = watcher("status", "--check")
    # A selector that has never matched makes the watch degraded.
    assert (status.code, [each in status.out for each in warnings]) == (3, [True, True])

    node["/listprojects.json"] = '{"status": "ok", "projects": []}'
    refused = watcher("dispatch", "w", "--node", node.url())
    assert "run scrapyd-deploy" in refused.err.splitlines()[-1]

    url = node.url().rstrip("/")
    watcher.query("INSERT INTO placements VALUES ('w', ?, 1, NULL, NULL)", url)
    assert watcher("list", "--json").json[0]["node"] == url
    assert url in watcher("show", "w").out
    assert url in watcher("status").out
    assert f"{url}/items/watcher/feeds/w/atom.xml" in watcher("changes", "w").err
    assert "against the local store" in watcher("run", "w").err


@pytest.mark.parametrize("flag", ["--ignore-selector", "--noise-pattern", "--exclude", "--match"])
def test_an_edit_names_the_values_that_a_list_lost(watcher, flag):
    watcher.create("https://example.test/")
    assert "Removed" not in watcher("edit", "w", flag, "nav", flag, "aside").err
    assert ": 'nav'. The list" in watcher("edit", "w", flag, "aside", flag, "footer").err


def test_the_manual_names_every_command_and_the_help_explains_every_option():
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()
    context = click.Context(cli)
    for name in cli.list_commands(context):
        assert f"watcher {name}" in manual
        for parameter in cli.get_command(context, name).params:
            if isinstance(parameter, click.Option):
                assert parameter.help, (name, parameter.opts)


def test_a_killed_run_does_not_cost_a_whole_interval(site, watcher):
    site["/"] = page("Home")
    watcher.baseline(site.url(), schedule="7d")
    an_hour_ago = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-1 hour')"
    watcher.query(f"UPDATE runs SET started_at = {an_hour_ago}")
    assert watcher("run", "--due").out == ""
    watcher.query("UPDATE runs SET finished_at = NULL, summary = NULL")
    assert "no changes" in watcher("run", "--due").out


def test_commands_that_only_read_the_store_do_not_load_the_parsers():
    script = """
import sys, watcher.cli.changes, watcher.cli.notify, watcher.cli.watches
assert not {"watcher.diff", "watcher.noise", "watcher.history"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
