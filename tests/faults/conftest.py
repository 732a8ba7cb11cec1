import json
import sqlite3
from collections import Counter
from contextlib import closing

import feedparser
import pytest

from tests.faults.planted import list_steps, prelude
from tests.support.commands import path_of
from tests.support.site import page
from watcher import get_watch, list_changes

PATHS = ("/fees", "/news")


class Story:
    """A watched site that is edited again and again, and what must be true of its store."""

    def __init__(self, site, watcher):
        self.site, self.watcher, self.edits = site, watcher, 0
        site.fill(*PATHS, "/steady")
        site.etags = True
        watcher.baseline(site.url(), crawl_mode="links", disabled_rules=["volatile"])

    def word(self):
        return "notice" + "".join("abcdefghij"[int(digit)] for digit in str(self.edits))

    def edit(self, padding=""):
        self.edits += 1
        for path in PATHS:
            text = f"<p>Read the {self.word()} about {path}.</p><!-- {padding} -->"
            self.site[path] = page(f"Page {path}", text)

    def steps(self):
        """How many steps each phase of a run has, when the run finds an edit."""
        self.edit()
        listed = self.watcher.folder / "steps"
        assert self.watcher.run(prelude=prelude(list_steps, str(listed))).code == 0
        return Counter(listed.read_text().split())

    def feed_ids(self):
        """Oldest first, in each of the three feeds."""
        folder = self.watcher.feeds
        parsed = [
            feedparser.parse((folder / n).read_bytes(), sanitize_html=False)
            for n in ("atom.xml", "rss.xml")
        ]
        assert not any(feed.bozo for feed in parsed)
        items = json.loads((folder / "feed.json").read_text())["items"]
        return [
            [entry["id"].removeprefix("urn:uuid:") for entry in reversed(entries)]
            for entries in (*(feed.entries for feed in parsed), items)
        ]

    def check_intact(self):
        """Returns what `watcher verify` says."""
        db = self.watcher.db
        with closing(sqlite3.connect(db)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        verified = self.watcher("verify")
        assert verified.code == 0, verified
        assert not get_watch("w", db=db).running
        recorded = {change.id for change in list_changes(db=db)}
        assert all(set(ids) <= recorded for ids in self.feed_ids())
        for name in ("summary.json", "changes.json"):
            json.loads((self.watcher.feeds / name).read_text())
        return verified.out + verified.err

    def check_next_run_makes_good(self, **options):
        db = self.watcher.db
        ran = self.watcher.run(**options)
        assert ran.code == 0, ran
        changes = list_changes("w", db=db)
        assert Counter(path_of(each.url) for each in changes) == dict.fromkeys(PATHS, self.edits)
        assert all(self.word() in change.sections[0]["after"] for change in changes[-2:])
        assert self.feed_ids() == [[change.id for change in changes][-200:]] * 3
        assert not list(self.watcher.feeds.glob(".*"))
        assert self.watcher("search", self.word(), "--json").json["total"] == len(PATHS)
        assert "not sealed" not in self.check_intact()
        return ran


@pytest.fixture
def story(site, watcher):
    return Story(site, watcher)
