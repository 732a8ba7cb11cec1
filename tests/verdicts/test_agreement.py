"""A run, its replay, `watcher diff`, side by side and `compare()` give one verdict."""

import itertools
import random
import re

import pytest

from tests.support.commands import path_of
from tests.support.site import page, redirect
from tests.web.conftest import client, make_client  # noqa: F401
from watcher import UnreadableError, compare

WORDS = [
    "fee",
    "term",
    "hall",
    "exam",
    "notice",
    "office",
    "library",
    "week",
    "student",
    "course",
    "room",
    "form",
    "date",
    "rule",
]
PATHS = [f"/{word}" for word in WORDS[:8]]


class Notice:
    """A page that a seeded editor changes, with noise on top at each request."""

    def __init__(self, path, chance):
        self.path, self.chance, self.title = path, chance, f"About {path}"
        self.lines = [self.sentence() for _ in range(6)]
        self.rotates, self.requests = chance.random() < 0.3, itertools.count()

    def sentence(self):
        words = " ".join(self.chance.choices(WORDS, k=8))
        return f"The {words} costs {self.chance.randrange(10, 99)}."

    def edit(self):
        place = self.chance.randrange(len(self.lines))
        match self.chance.choice(["none", "none", "figure", "add", "remove", "title", "swap"]):
            case "figure":
                self.lines[place] = re.sub(r"\d+", lambda n: str(int(n[0]) + 1), self.lines[place])
            case "add":
                self.lines.insert(place, self.sentence())
            case "remove" if len(self.lines) > 3:
                del self.lines[place]
            case "title":
                self.title += f" and {self.chance.choice(WORDS)}"
            case "swap":
                self.lines.reverse()

    def html(self, number=0, quote=""):
        lines = "".join(f"<p>{line}</p>" for line in self.lines)
        noise = f"<p>Views: {1000 + number}</p><input type=hidden value=t{number}>"
        return page(self.title, f"{lines}<h2>And</h2>{quote}{noise}<p>The end of {self.path}.</p>")

    def __call__(self, hit):
        # Without noise it answers 304, and with it a run spares itself the parse.
        number = next(self.requests) if self.rotates or len(self.path) % 2 else 0
        quote = f"<blockquote>Wise saying {number} of many.</blockquote>" if self.rotates else ""
        return self.html(number, quote)


def said(change):
    return change["sections"], change["fields"]


def story(site, watcher, seed, **settings):
    """Yields each run with the pages' HTML before it, less the rotating block."""
    chance = random.Random(seed)
    notices = {path: Notice(path, chance) for path in PATHS}
    site.routes = {"/": page("Home", to=PATHS), **notices}
    site.etags = True
    watcher.baseline(site.url(), **settings)
    for _ in range(4):
        before = {path: notice.html() for path, notice in notices.items()}
        for notice in notices.values():
            notice.edit()
        yield watcher.run(), before, {path: notice.html() for path, notice in notices.items()}


def check_replay(watcher, told):
    replayed = watcher("replay", "w", "--json").json
    assert (replayed["alerts"], replayed["unaffected"]) == ([], told)


@pytest.mark.parametrize("seed", range(2))
def test_every_caller_agrees(site, watcher, client, seed):  # noqa: F811
    told = 0
    for ran, before, after in story(site, watcher, seed):
        changes = {path_of(change["url"]): change for change in ran["changes"]}
        told += len(changes)
        span = ("--from", ran["run"] - 1, "--to", ran["run"])
        diffed = {
            path_of(each["url"]): said(each) for each in watcher("diff", "w", *span, "--json").json
        }
        assert diffed == {path: said(change) for path, change in changes.items()}
        for path in PATHS:
            compared = compare(before[path], after[path], site.url(path)).to_dict()
            assert said(compared) == (said(changes[path]) if path in changes else ([], {}))
        for path, change in changes.items():
            old, new = version_ids(watcher, site.url(path))[-2:]
            html = client.get(f"/watch/w/compare?from={old}&to={new}").text
            marked = " ".join(re.findall(r"<(?:ins|del)\b[^>]*>(.*?)</", html))
            assert marked and set(re.findall(r"\w+", marked)) <= set(
                re.findall(r"\w+", str(said(change)))
            )
    assert told > 5
    check_replay(watcher, told)


def version_ids(watcher, url):
    return [
        row[0] for row in watcher.query("SELECT id FROM versions WHERE url = ? ORDER BY id", url)
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"stability_checks": 3},
        {"stability_checks": 2, "min_change_ratio": 0.1},
        {"stability_checks": 3, "checks_per_run": 2, "check_interval_seconds": 0},
    ],
)
@pytest.mark.slow
def test_a_replay_under_the_same_settings_changes_nothing(site, watcher, settings):
    targets = [{"url": site.url(path), "selector": "main p"} for path in PATHS[:3]]
    told = 0
    for ran, _, _ in story(site, watcher, 7, targets=targets, **settings):
        told += len(ran["changes"])
        check_replay(watcher, told)
    assert told > 2


def test_replay_shows_that_more_stability_checks_would_drop_a_blip_and_only_delay_an_edit(
    site, watcher
):
    def run(room):
        site["/"] = page("Exam", f"<p>It is in room {room}.</p>")
        return watcher.run()

    watcher.create(site.url())
    for room in (1, 2, 1, 1, 3, 3):
        run(room)
    replayed = watcher("replay", "w", "--set", "stability_checks=2", "--json").json
    assert [(each["run"], each["effect"]) for each in replayed["alerts"]] == [
        (2, "goes"),
        (3, "goes"),
    ]
    assert replayed["unaffected"] == 1


@pytest.mark.parametrize("checks", [1, 2])
def test_a_page_that_moves_and_is_edited_is_one_change_everywhere(site, watcher, checks):
    site.routes = {"/": page("Home", to=["/old"]), "/old": page("Fees", "<p>The fee is 40.</p>")}
    watcher.baseline(site.url(), stability_checks=checks)
    site["/old"], site["/new"] = redirect("/new"), page("Fees", "<p>The fee is 45.</p>")
    kinds = [change["kind"] for _ in range(2) for change in watcher.run()["changes"]]
    assert sorted(kinds) == ["changed", "moved"]
    check_replay(watcher, 1)
    diffed = watcher("diff", "w", "--from", 1, "--to", 3, "--json").json
    assert sorted(change["kind"] for change in diffed) == ["changed", "moved"]


def test_compare_keeps_min_change_ratio_and_fails_where_a_run_would():
    long = "<p>" + "The office is in the old library. " * 20 + "</p>"
    before, after = (page("Fees", f"<p>Fee: {fee}</p>{long}") for fee in (40, 41))
    found = compare(before, after, settings={"min_change_ratio": 0.05})
    assert (found.changed, found.suppressed[0].rule) == (False, "min_change_ratio")
    with pytest.raises(UnreadableError, match="robot check"):
        compare(before, "<title>Just a moment...</title><p>Checking your browser.</p>")
