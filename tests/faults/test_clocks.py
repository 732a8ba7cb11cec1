"""A clock that is set back, or far forward and then back."""

from datetime import UTC, datetime

import feedparser
import pytest

from tests.faults.planted import prelude, shift_clock
from tests.support.site import page
from watcher import get_watch, list_changes

DECADE = 3650


def is_due(watcher):
    next_run = get_watch("w", db=watcher.db).next_run
    return datetime.fromisoformat(next_run) <= datetime.now(UTC)


@pytest.mark.parametrize("days", [DECADE, pytest.param(-DECADE, marks=pytest.mark.slow)])
def test_order_never_rests_on_the_clock(story, site, watcher, days):
    watcher.edit(schedule="1h")
    story.edit()
    wrong = story.check_next_run_makes_good(prelude=prelude(shift_clock, days))
    assert is_due(watcher)
    story.edit()
    right = story.check_next_run_makes_good()
    assert (wrong["run"], right["run"], is_due(watcher)) == (2, 3, False)

    ids = [change["id"] for change in right["changes"]]
    after = list_changes(after=wrong["changes"][-1]["cursor"], db=watcher.db)
    assert [change.id for change in after] == ids
    assert [change.id for change in list_changes(since="1h", db=watcher.db)][-2:] == ids
    feed = feedparser.parse((watcher.feeds / "atom.xml").read_bytes())
    assert feed.feed.updated == feed.entries[0].updated

    assert watcher("prove", "w", site.url("/fees"), "-o", "proof.json").code == 0
    verified = watcher("verify", "proof.json")
    assert verified.code == 0 and "version 3 " in verified.out


def test_one_run_far_in_the_future_drops_no_held_back_text(site, watcher):
    site["/"] = page("Home", "<p>Ticket 1 is served.</p>")
    watcher.baseline(site.url(), noise_patterns=[r"Ticket \d+"])
    site["/"] = page("Home", "<p>Ticket 2 is served.</p>")
    watcher.run()
    held = watcher.query("SELECT * FROM held_back")
    watcher.run(prelude=prelude(shift_clock, DECADE))
    assert held and watcher.query("SELECT * FROM held_back") == held
    watcher.run(prelude=prelude(shift_clock, DECADE))
    assert watcher.query("SELECT * FROM held_back") == []


def test_a_watch_made_in_the_future_is_due(site, watcher):
    arguments = (site.url(), "--id", "w", "--schedule", "1h")
    assert watcher("create", *arguments, prelude=prelude(shift_clock, DECADE)).code == 0
    assert is_due(watcher)
