import json
import os
import signal
import threading

import pytest

from tests.support.commands import wait_until
from watcher import UsageError

NO_EXTRA = "import sys; sys.modules['opentimestamps'] = None"


def test_with_no_service_on_nothing_is_owed(archived, watcher, queue):
    assert (queue.after_run(), queue.waiting()) == ([], [])
    assert watcher("proof-worker", "--once").code == 0
    assert watcher("proof-worker", "nobody").code == 2
    assert watcher("proof-worker", "--loop", "--interval", "nan").code == 2


def test_services_that_never_answer_leave_their_work_queued(
    archived, watcher, queue, make_site, monkeypatch
):
    monkeypatch.setattr("watcher.provenance.services.queue.SECONDS_AFTER_RUN", 0.2)
    monkeypatch.setattr("watcher.provenance.services.task.MIN_SECONDS", -60)
    stalled = make_site()
    stalled.fallback = lambda hit: stalled.closing.wait() and None
    watcher.edit(
        timestamps=True,
        timestamp_calendars=[stalled.url()],
        ipfs_api=stalled.url(),
        archivebox_dir=str(watcher.folder / "absent"),
    )
    assert ["did not answer in time" in each for each in queue.after_run()] == [True, True, False]
    assert [(each.service, each.count, "in time" in each.reason) for each in queue.waiting()] == [
        ("timestamps", 1, True),
        ("ipfs", 2, True),
        ("archivebox", 2, False),
    ]


def test_a_worker_at_work_holds_up_nobody_and_is_not_repeated(archived, watcher, queue, calendar):
    answer = threading.Event()
    calendar.site["/digest"] = lambda hit: answer.wait(60) and calendar.promise(hit)
    watcher.edit(timestamps=True, timestamp_calendars=[calendar.url])
    first = watcher.start("proof-worker", "--json")
    wait_until(lambda: calendar.site.hits)
    assert queue.work().busy
    assert queue.after_run() == []
    assert watcher.run().code == 0
    answer.set()
    assert first.wait().json["submitted"] == 1
    assert len(calendar.site.hits) == 1


def test_a_loop_outlives_failures_and_ends_cleanly(archived, watcher, queue, calendar):
    calendar.site["/digest"] = 500
    watcher.edit(timestamps=True, timestamp_calendars=[calendar.url])
    worker = watcher.start("proof-worker", "--loop", "--interval", "0.05", "--json")
    wait_until(lambda: len(calendar.site.hits) > 1)
    calendar.site["/digest"] = calendar.promise
    wait_until(lambda: calendar.site.hits[-1].method == "GET")
    os.kill(worker.pid, signal.SIGTERM)
    done = worker.wait()
    assert done.code == 0
    assert json.loads(done.out.splitlines()[-1])["submitted"] == 1


def test_the_missing_extra_is_named_after_the_other_work(archived, watcher, calendar, make_site):
    node = make_site()
    watcher.edit(timestamps=True, timestamp_calendars=[calendar.url], ipfs_api=node.url())
    done = watcher("proof-worker", prelude=NO_EXTRA)
    assert done.code == 2
    assert "[provenance]" in done.err.splitlines()[-1]
    assert done.err.count("is not installed") == 1
    assert node.hits
    assert not calendar.site.hits


@pytest.mark.parametrize(
    "settings",
    [
        {"ipfs_api": "/ip4/127.0.0.1/tcp/5001"},
        {"bitcoin_api": "http://me:secret@127.0.0.1/"},
        {"timestamp_calendars": ["file:///calendar"]},
        {"archivebox_url": "http://127.0.0.1/?page=1"},
        {"archivebox_command": "archivebox 'open"},
    ],
)
def test_a_bad_setting_is_refused_by_name(watcher, settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        watcher.create("http://127.0.0.1/", **settings)
