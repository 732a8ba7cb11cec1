"""Wrong guesses, the notes after a baseline, the cron line and shell completion."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from tests.support.portal import Portal
from tests.support.shop import product_page
from tests.support.site import page
from watcher import extras
from watcher.cli import cli
from watcher.errors import UsageError

PROGRAMS = Path(sys.executable).parent


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("add", "create URL"),
        ("add https://example.edu/", "create https://example.edu/"),
        ("watch example.edu", "run example.edu"),
        ("check uni", "run uni"),
        ("ls --json", "list"),
        ("rm uni", "delete uni"),
        ("help", "--help"),
        ("help run", "run --help"),
        ("version", "--version"),
        ("pause uni", "edit uni --pause"),
        ("Resume", "edit ID --resume"),
        ("LIST", "list"),
        ("stauts", "status"),
        ("qqq", "--help"),
        ("https://example.edu/", "run https://example.edu/"),
        ("uni.toml", "run uni.toml"),
        ("https://me:hunter2@example.edu/", "run URL"),
        ("rm {a};b", "delete '{a};b'"),
    ],
)
def test_a_wrong_command_suggests_the_right_one(typed, suggested):
    error = CliRunner().invoke(cli, typed.split()).exception
    assert isinstance(error, UsageError)
    assert f"`watcher {suggested}`" in str(error)
    assert "hunter2" not in str(error)


def test_the_help_has_every_command_once_and_whole():
    text = CliRunner().invoke(cli, ["--help"]).output
    listed = re.findall(r"^  ([a-z][a-z-]+) {2,}[A-Z]", text, re.MULTILINE)
    assert listed == cli.list_commands(click.Context(cli))
    assert "See what changed:" in text
    assert "...\n" not in text.partition("\n")[2]


def test_a_baseline_says_what_is_watched_and_what_to_do_next(site, watcher):
    site.fill("/a", "/b")
    done = watcher("run", site.url(), "--id", "uni")
    assert done.out == "uni: baseline taken; 3 pages read\n"
    assert f"Watching {site.url()} and 2 more pages" in done.err
    assert "`watcher run uni`" in done.err
    assert "`watcher edit uni --schedule 1d --notify URL`" in done.err
    assert watcher("run", "uni").err == ""


def test_a_baseline_shows_a_targets_value_and_points_to_prices(site, watcher):
    site["/"] = page("Plans", '<p class="fee">£49.99</p>')
    site["/kettle"] = product_page("Kettle", 249)
    done = watcher("run", site.url(), "--css", ".fee", "--label", "Pro", "--db", "my store.db")
    assert "Watching Pro, which is now: £49.99" in done.err
    assert "--db 'my store.db'` tells" in done.err
    done = watcher("run", site.url("/kettle"), "--id", "kettle", "--max-depth", "0")
    assert f"Watching the page {site.url('/kettle')}" in done.err
    assert "`watcher values kettle`" in done.err


@pytest.mark.parametrize("flag", ["--quiet", "--json"])
def test_programs_get_no_notes(site, watcher, flag):
    site.fill("/a")
    assert watcher("run", site.url(), flag).err == ""


def test_a_mistyped_address_gets_the_command_that_corrects_it(site, watcher):
    site.fill("/notices")
    for path in ("/notcies", "/notices"):
        assert "`watcher edit uni --url URL`" in watcher("run", site.url(path), "--id", "uni").err


def test_a_site_that_bars_its_login_page_is_said_to_need_a_login(site, watcher):
    Portal(site)
    done = watcher("run", site.url())
    assert (done.code, site.asked_for("/login?next=1")) == (3, [])
    assert "redirects to a login page" in done.out
    assert "Give the watch a login" in done.err


def test_a_new_receiver_can_be_tried(site, hook, watcher):
    watcher.create(site.url())
    assert "`watcher notify w --test`" in watcher("edit", "w", "--notify", hook.url()).err
    assert watcher("edit", "w", "--notify", hook.url()).err == ""


def test_a_run_says_that_it_does_not_save_a_schedule_or_a_receiver(site, hook, watcher):
    site["/"] = product_page("Kettle", 249)
    command = ("run", site.url(), "--notify", hook.url(), "--when", "below 200")
    assert "Not saved" not in watcher(*command).err + watcher(*command).err
    changed = (*command, "--when", "back in stock", "--schedule", "1d")
    assert "exists already: --schedule, --when." in watcher(*changed).err
    assert watcher(*changed, "--quiet").err == ""


def test_conditions_are_typed_in_words(site, watcher):
    def saved():
        return watcher("show", "w", "--json").json["settings"].get("when")

    typed = ("--when", "below 200 and back in stock", "--when", "drops by 10%")
    watcher("create", site.url(), "--id", "w", *typed)
    assert saved() == [{"below": 200, "back_in_stock": True}, {"drops_by": "10%"}]
    assert "is no condition" in watcher("edit", "w", "--when", "cheap").err
    assert "'drops by 10%'" in watcher("edit", "w", "--when", '{"above": 5}').err
    assert saved() == [{"above": 5}]


def test_a_new_schedule_says_what_must_run_it(site, watcher):
    watcher.create(site.url())
    line = watcher("cron-line").out
    assert line in watcher("edit", "w", "--schedule", "2h").err
    assert line in watcher("edit", "w", "--set", "schedule=3h").err
    assert line in watcher("create", site.url("/b"), "--schedule", "2h").err
    assert watcher("edit", "w", "--max-pages", "5").err == ""
    assert watcher("edit", "w", "--schedule", "off").err == ""


@pytest.mark.slow
def test_the_cron_line_works_in_crons_environment(site, watcher, tmp_path):
    site.fill("/a")
    watcher.env["WATCHER_DB"] = str(tmp_path / "it's 100% $mine" / "watcher.db")
    watcher("create", site.url(), "--id", "w", "--schedule", "1h")
    *times, command = watcher("cron-line").out.strip().split(maxsplit=5)
    assert times == ["*/5", "*", "*", "*", "*"]
    assert not re.search(r"(?<!\\)%", command)
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    script = command.replace("\\%", "%")
    subprocess.run(["/bin/sh", "-c", script], env=environment, cwd=tmp_path, check=True)
    assert watcher("list", "--json").json[0]["pages"] == 2


def test_the_cron_line_names_variables_but_not_their_values(site, watcher):
    watcher.env["SITE_KEY"] = "hunter2"
    watcher.create(site.url(), headers={"X-Key": "${SITE_KEY}"})
    done = watcher("cron-line")
    assert "SITE_KEY" in done.err
    assert "hunter2" not in done.out + done.err


def test_the_cron_line_finds_a_browser_that_cron_would_not(watcher, tmp_path):
    (browser := tmp_path / "snap" / "chromium").parent.mkdir()
    browser.touch(0o755)
    watcher.env["PATH"] = str(browser.parent)
    assert f" PATH={browser.parent}:/usr/bin:/bin " in watcher("cron-line").out


@pytest.mark.slow
def test_bash_completes_commands_options_and_ids(site, watcher):
    def completed(*words):
        script = f"""{watcher("completion", "bash").out}
            COMP_WORDS=(watcher "$@"); COMP_CWORD=$#
            _watcher_completion watcher; echo "${{COMPREPLY[@]}}" """
        environment = {**watcher.env, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-c", script, "bash", *words], env=environment, capture_output=True, text=True
        )
        assert done.stderr == ""
        return done.stdout.split()

    assert completed("show", "") == []
    assert not watcher.db.exists()
    watcher.create(site.url())
    assert completed("expl") == ["explain"]
    assert completed("run", "--fail") == ["--fail-on-change"]
    assert completed("run", "") == completed("show", "") == ["w"]


def test_a_missing_extra_names_the_installer_that_was_used(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert "`pip install '.[web]'`" in extras.how_to_install("web")
    (tmp_path / "uv-receipt.toml").touch()
    assert "`uv tool install --force '.[browser,web," in extras.how_to_install("web")
