"""A clock that is set back, or far forward and then back."""

from datetime import UTC, datetime, timedelta

import feedparser
import pytest

from tests.faults.planted import prelude, shift_clock
from tests.support.site import page
from watcher import clock, list_changes
from watcher.api.health import due_watches
from watcher.api.proofs import prove, verify_bundle

DECADE = 3650


@pytest.mark.parametrize("days", [DECADE, pytest.param(-DECADE, marks=pytest.mark.slow)])
def test_order_never_rests_on_the_clock(story, site, watcher, days):
    watcher.edit(schedule="1h")
    story.edit()
    wrong = story.check_next_run_makes_good(prelude=prelude(shift_clock, days))
    assert due_watches(db=watcher.db) == ["w"]
    story.edit()
    right = story.check_next_run_makes_good()
    assert (wrong["run"], right["run"], due_watches(db=watcher.db)) == (2, 3, [])

    ids = [change["id"] for change in right["changes"]]
    after = list_changes(after=wrong["changes"][-1]["cursor"], db=watcher.db)
    assert [change.id for change in after] == ids
    assert [change.id for change in list_changes(since="1h", db=watcher.db)][-2:] == ids
    feed = feedparser.parse((watcher.feeds / "atom.xml").read_bytes())
    assert feed.feed.updated == feed.entries[0].updated

    verdict = verify_bundle(prove("w", site.url("/fees"), db=watcher.db))
    assert verdict.holds and "version 3 " in verdict.notes[0]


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


def test_a_watch_made_in_the_future_is_due(watcher, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: datetime.now(UTC) + timedelta(days=DECADE))
        watcher.create("https://example.edu/", schedule="1h")
    assert due_watches(db=watcher.db) == ["w"]
