"""The shortcuts that lists of watches take give what describing each watch gives."""

from dataclasses import replace

import pytest
from prometheus_client import generate_latest
from prometheus_client.core import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families

from watcher import clock, create_watch, edit_watch, list_watches
from watcher.api.health import due_watches, last_run
from watcher.api.listing import brief_watches, site_addresses
from watcher.records import Cause, StoppedBy, Subject, Summary
from watcher.store import runs, watches
from watcher.store.database import Store
from watcher.store.watches import Placement

LONG_AGO = "2001-01-01T00:00:00Z"
KEY = "Zq81kkPw03Lm"
CANCELLED = {"stopped_by": StoppedBy.CANCELLED}
# How each watch's runs ended. None stands for a run that did not.
ENDINGS = {
    "new": [],
    "well": [{"error": "Down."}, {}],
    "failed": [{}, {"error": f"https://example.test/?token={KEY} is down."}],
    "cancelled": [{}, CANCELLED],
    "failed-then-cancelled": [{"error": "Down."}, CANCELLED],
    "killed": [{}, None],
    "late": [{}],
    "paused": [{}],
    "mistyped": [{}],
    "unreadable-schedule": [{}],
    "on-node": [],
    "node-down": [],
}


@pytest.fixture
def db(watcher):
    for name in ENDINGS:
        settings = {"id": name, "schedule": "1d", "tags": [name[0]], "paused": name == "paused"}
        create_watch(f"https://example.test/{name}?token={KEY}", settings, db=watcher.db)
    with Store(watcher.db) as store:
        for name, endings in ENDINGS.items():
            at = LONG_AGO if name in ("late", "paused") else clock.stamp()
            for ending in endings:
                number = runs.begin(store, name, at)
                if ending is not None:
                    runs.finish(store, Summary(watch=name, run=number, **ending), at)
        placement = Placement("on-node", "http://node.test", dispatched_at=clock.stamp())
        watches.save_placement(store, placement)
        watches.save_placement(store, replace(placement, watch="node-down", error="Refused."))
        store.table("incidents").insert(
            {"watch": "mistyped", "key": "start", "subject": Subject.START, "url": "", "title": ""}
            | {"cause": Cause.NOT_FOUND, "reason": "404", "is_waiting": 1, "runs": 1, "last_run": 1}
        )
        store.execute(
            "UPDATE watches SET settings = json_set(settings, '$.schedule', '0 1 * * * No/Zone')"
            " WHERE id = 'unreadable-schedule'"
        )
    return watcher.db


def test_the_brief_list_agrees_with_the_full_one(db):
    full = list_watches(db=db)
    assert brief_watches(db=db) == [(w.id, w.tags, w.unreviewed, w.has_problem) for w in full]
    assert {w.id for w in full if not w.has_problem} == {
        *("new", "well", "cancelled", "paused", "on-node")
    }
    assert site_addresses(db=db) == {w.id: w.url for w in full}
    assert KEY not in repr(full)
    with Store(db) as store:
        for watch in full:
            assert watch.last_run == last_run(store, watch.id)


def test_an_edit_or_a_run_elsewhere_shows_at_once(db, client):
    assert due_watches(db=db) == ["late", "new"]
    state, shown = client.get("/run-state").text, client.get("/watch?q=late").text
    edit_watch("paused", {"paused": False}, db=db)
    with Store(db) as store:
        number = runs.begin(store, "late", clock.stamp())
        runs.finish(store, Summary(watch="late", run=number), clock.stamp())
    assert due_watches(db=db) == ["paused", "new"]
    assert client.get("/run-state").text != state
    assert "Overdue" in shown
    assert "Overdue" not in client.get("/watch?q=late").text


def test_metrics_are_written_as_the_client_library_writes_them(db, client):
    text = client.get("/metrics").text

    class Parsed:
        def collect(self):
            return text_string_to_metric_families(text)

    registry = CollectorRegistry()
    registry.register(Parsed())
    assert generate_latest(registry).decode() == text


@pytest.mark.slow
def test_with_nothing_due_no_parser_is_imported(watcher):
    create_watch("https://example.test/", {"id": "w"}, db=watcher.db)
    prelude = "import sys; sys.modules.update(dict.fromkeys(['scrapy', 'watcher.diff']))"
    done = watcher("run", "--due", prelude=prelude)
    assert (done.code, done.err) == (0, "No watch is due.\n")
