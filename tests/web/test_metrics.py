import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.site import page
from tests.support.tools import program
from watcher import create_watch
from watcher.records import StoppedBy, Summary
from watcher.store import runs
from watcher.store.database import Store


def samples(client, watch="w"):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name.removeprefix("watcher_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
        if sample.labels.pop("watch") == watch
    }


@pytest.fixture
def history(watcher):
    watcher.create("https://example.test/", schedule="1h")
    create_watch("https://example.test/", {"id": "new"}, db=watcher.db)
    endings = ({}, {"stopped_by": StoppedBy.CANCELLED, "error": "Cancelled."}, {"error": "Down."})
    with Store(watcher.db) as store:
        for hour, ending in enumerate(endings):
            number = runs.begin(store, "w", f"1970-01-01T0{hour}:00:00Z")
            runs.finish(
                store, Summary(watch="w", run=number, **ending), f"1970-01-01T0{hour}:00:07Z"
            )


def test_runs_are_counted_by_how_they_ended(client, history):
    expected = {
        ("runs_total", "ok"): 1,
        ("runs_total", "cancelled"): 1,
        ("runs_total", "failed"): 1,
        ("failures_total",): 1,
        ("failing",): 1,
        ("last_run_duration_seconds",): 7,
        ("last_success_timestamp_seconds",): 7,
        ("next_run_timestamp_seconds",): 3 * 3600,
    }
    assert expected.items() <= samples(client).items()


def test_a_new_watch_has_its_series_at_zero_and_no_due_time(client, history):
    new = samples(client, "new")
    assert set(new.values()) == {0}
    assert {("backlog", "timestamps"), ("backlog", "notifications")} <= new.keys()
    assert ("next_run_timestamp_seconds",) not in new


def test_runs_made_by_the_command_line_count(client, site, watcher):
    site.fill("/fees")
    watcher.baseline(site.url())
    site["/fees"] = page("Page /fees", "<p>The tuition is now forty euros.</p>")
    watcher.run()
    watcher.edit(ipfs_api=site.url())
    (waiting,) = client.get("/api/watch/w").json["waiting"]
    expected = {
        ("changes_total", "changed"): 1,
        ("pages", "changed"): 1,
        ("pages", "unchanged"): 1,
        ("backlog", "ipfs"): waiting["count"],
    }
    assert expected.items() <= samples(client).items()


def test_promtool_finds_no_fault(client, history):
    command = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=client.get("/metrics").data, capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")
