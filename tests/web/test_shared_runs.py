"""Watches that share a process: each can be cancelled, and none can harm another."""

import threading

import pytest

from tests.support.commands import wait_until
from tests.support.site import page
from tests.web.test_server import STREAM, call, ended_runs, last_event, send
from watcher import create_watch

pytestmark = pytest.mark.slow

# It notes which process read each page, and does harm on the page /bad.
SETTINGS = """
import os, time
from watcher.settings import *
class Pipeline:
    def process_item(self, item):
        name = item.fetch.url.rpartition("/")[2]
        with open(name + ".pid", "w") as file:
            file.write(str(os.getpid()))
        if name == "bad" and not os.path.exists("mended"):
            {harm}
        return item
ITEM_PIPELINES = {{Pipeline: 1}}
"""
IMPATIENT = """
from watcher.api import shared_runs
shared_runs.STALLED_SECONDS, shared_runs.HUNG_SECONDS = 4, 4
"""


@pytest.fixture
def create(site, watcher):
    def make(*names, harm="pass"):
        (watcher.folder / "my_settings.py").write_text(SETTINGS.format(harm=harm))
        watcher.env["SCRAPY_SETTINGS_MODULE"] = "my_settings"
        watcher.env["PYTHONPATH"] = str(watcher.folder)
        for name in names:
            settings = {"id": name, "schedule": "1h", "max_pages": 1}
            create_watch(site.url(f"/{name}"), settings, db=watcher.db)

    site.fallback = page("Home")
    return make


def count_processes(watcher, *names):
    return len({(watcher.folder / f"{name}.pid").read_text() for name in names})


def test_due_watches_pass_a_slow_one_in_its_process_and_it_is_cancelled_alone(
    serve, site, watcher, create
):
    gate = threading.Event()
    site["/slow"] = site["/other"] = lambda hit: gate.wait(60) and page("Slow")
    create("slow", "other")
    base = serve("--max-runs", 3)
    wait_until(lambda: site.asked_for("/slow") and site.asked_for("/other"))
    create("a", "b", "c")
    wait_until(lambda: len(ended_runs(watcher)) == 3)

    stream = send(base, "GET", "/api/watch/slow/run", headers=STREAM)
    wait_until(lambda: stream.readline() == b"event: watch\n")
    assert call(base, "DELETE", "/api/watch/slow/run")[0] == 202
    assert last_event(stream)[1]["stopped_by"] == "cancelled"
    gate.set()
    wait_until(lambda: len(ended_runs(watcher)) == 5)
    assert [name for name, _, stopped_by in ended_runs(watcher) if stopped_by] == ["slow"]
    assert count_processes(watcher, "a", "b", "c", "other") == 1


@pytest.mark.parametrize(
    ("harm", "said"), [("os._exit(9)", "exit code 9"), ("time.sleep(60)", "stopped answering")]
)
def test_only_the_watch_that_ends_or_stalls_the_process_fails(
    serve, site, watcher, create, harm, said
):
    site["/bad"] = lambda hit: wait_until(lambda: site.asked_for("/good")) and page("Bad")
    site["/good"] = lambda hit: wait_until(lambda: len(site.asked_for("/good")) > 1) and page("OK")
    create("good", "bad", harm=harm)
    base = serve(prelude=IMPATIENT)
    wait_until(lambda: said in str(call(base, "GET", "/api/watch/bad")[1]["problem"]), 60)
    wait_until(lambda: not any(w["running"] for w in call(base, "GET", "/api/watch")[1]))
    assert [run for run in ended_runs(watcher) if run[0] == "good"] == [("good", 1, None)]
    assert call(base, "GET", "/api/watch/good")[1]["health"] == "ok"

    (watcher.folder / "mended").touch()
    before = len(ended_runs(watcher))
    call(base, "POST", "/api/run?id=good&id=bad")
    wait_until(lambda: len(ended_runs(watcher)) == before + 2)
    assert count_processes(watcher, "good", "bad") == 2
