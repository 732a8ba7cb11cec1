"""A real `watcher web`: its runs, its scheduler, its address guard, and how it ends."""

import json
import os
import threading
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.commands import wait_until
from tests.support.site import page
from tests.support.web import BEARER
from watcher import create_watch
from watcher.api.shared_runs import PooledRun
from watcher.records import Summary
from watcher.store import runs
from watcher.store.database import Store
from watcher.web.runner import Runner, start_due

STREAM = {"Accept": "text/event-stream"}
# Ticks come quickly and leave a mark each, so that a test can see that they started nothing.
COUNTED_TICKS = """
from watcher.web import runner
start_due, runner.TICK_SECONDS = runner.start_due, 0.02
def counted(*arguments):
    start_due(*arguments)
    with open("ticks", "a") as ticks:
        ticks.write(".")
runner.start_due = counted
"""


def send(base, method, path, body=None, headers=None):
    connection = HTTPConnection(urlsplit(base).netloc, timeout=60)
    kind = {"Content-Type": "application/json", "Connection": "close"}
    connection.request(method, path, body and json.dumps(body), kind | BEARER | (headers or {}))
    return connection.getresponse()


def call(*arguments, **options):
    with send(*arguments, **options) as response:
        return response.status, json.loads(response.read())


def last_event(stream):
    with stream:
        name, data = stream.read().decode().strip().splitlines()[-2:]
    return name.removeprefix("event: "), json.loads(data.removeprefix("data: "))


def after_some_ticks(watcher):
    ticks = watcher.folder / "ticks"
    ticks.write_text("")
    wait_until(lambda: len(ticks.read_text()) >= 5)


def ended_runs(watcher):
    return watcher.query("SELECT watch, run, stopped_by FROM runs WHERE finished_at ORDER BY 1, 2")


@pytest.fixture
def gate(site):
    """The site's pages do not answer until this is set."""
    opened = threading.Event()
    site["/"] = lambda hit: opened.wait(60) and page("Home")
    yield opened
    opened.set()


@pytest.mark.slow
def test_a_run_outlives_its_client_and_can_be_followed(serve, site, gate, watcher):
    watcher.create(site.url())
    create_watch(site.url(), {"id": "queued"}, db=watcher.db)
    base = serve("--max-runs", 1)
    send(base, "POST", "/api/watch/w/run", headers=STREAM).close()
    wait_until(lambda: site.asked_for("/"))
    assert call(base, "POST", "/api/watch/w/run")[0] == 409
    assert call(base, "DELETE", "/api/watch/w")[0] == 409

    queued = send(base, "POST", "/api/watch/queued/run", headers=STREAM)
    assert call(base, "GET", "/api/watch/queued")[1]["running"]
    assert call(base, "DELETE", "/api/watch/queued/run")[0] == 202
    assert last_event(queued) == ("error", {"error": "The run was cancelled before it began."})

    following = send(base, "GET", "/api/watch/w/run", headers=STREAM)
    gate.set()
    name, summary = last_event(following)
    assert (name, summary["pages_ok"], ended_runs(watcher)) == ("done", 1, [("w", 1, None)])


@pytest.mark.slow
def test_a_silent_run_has_a_heartbeat_and_can_be_cancelled(serve, site, gate, watcher):
    watcher.create(site.url())
    base = serve(prelude="from watcher.web import runner; runner.HEARTBEAT_SECONDS = 0.01")
    stream = send(base, "POST", "/api/watch/w/run", headers=STREAM)
    wait_until(lambda: stream.readline() == b"event: watch\n")
    wait_until(lambda: stream.readline().startswith(b":"))
    assert call(base, "DELETE", "/api/watch/w/run")[0] == 202
    name, summary = last_event(stream)
    assert (name, summary["stopped_by"]) == ("done", "cancelled")


@pytest.mark.slow
def test_what_is_due_runs_once_and_a_bounded_number_at_a_time(serve, site, gate, watcher):
    for name, settings in {
        "late": {"schedule": "1h"},
        "new": {"schedule": "1h"},
        "paused": {"schedule": "1h", "paused": True},
        "unscheduled": {},
    }.items():
        create_watch(site.url(), {"id": name, **settings}, db=watcher.db)
    with Store(watcher.db) as store:
        long_ago = "2020-01-01T00:00:00Z"
        runs.finish(store, Summary(watch="late", run=runs.begin(store, "late", long_ago)), long_ago)

    base = serve("--max-runs", 1, prelude=COUNTED_TICKS)
    wait_until(lambda: site.asked_for("/"))
    after_some_ticks(watcher)
    assert [w["id"] for w in call(base, "GET", "/api/watch")[1] if w["running"]] == ["late"]

    gate.set()
    wait_until(lambda: len(ended_runs(watcher)) == 3)
    wait_until(lambda: not any(w["running"] for w in call(base, "GET", "/api/watch")[1]))
    after_some_ticks(watcher)
    assert not any(w["running"] for w in call(base, "GET", "/api/watch")[1])
    assert ended_runs(watcher) == [("late", 1, None), ("late", 2, None), ("new", 1, None)]


@pytest.mark.slow
def test_a_watch_that_is_run_while_its_due_run_starts_is_not_run_again(site, watcher, monkeypatch):
    site["/"] = page("Home")
    create_watch(site.url(), {"id": "w", "schedule": "1h"}, db=watcher.db)
    events, runner = PooledRun.events, Runner(watcher.db, 1)

    def slow_to_start(process):
        watcher("run", "w")
        return events(process)

    monkeypatch.setattr(PooledRun, "events", slow_to_start)
    start_due(runner, watcher.db)
    list(runner.get("w").follow())
    assert ended_runs(watcher) == [("w", 1, None)]


@pytest.mark.slow
def test_with_no_scheduler_nothing_runs_by_itself(serve, site, watcher):
    site["/"] = page("Home")
    watcher.create(site.url(), schedule="1h")
    base = serve("--no-scheduler", prelude=COUNTED_TICKS)
    assert call(base, "POST", "/api/watch/w/run")[1]["run"] == 1
    assert not (watcher.folder / "ticks").exists()


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.slow
def test_a_watch_that_cannot_begin_is_not_started_again_and_again(
    serve, site, watcher, is_recorded
):
    watcher.create(site.url(), schedule="1h", headers={"X-Key": "${UNSET_KEY}"})
    if not is_recorded:
        Path(f"{watcher.db}-locks").touch()
    base = serve(prelude=COUNTED_TICKS)
    after_some_ticks(watcher)
    wait_until(lambda: not call(base, "GET", "/api/watch/w")[1]["running"])
    after_some_ticks(watcher)
    watch = call(base, "GET", "/api/watch/w")[1]
    assert (watch["running"], "UNSET_KEY" in str(watch["problem"])) == (False, is_recorded)
    serve.started[0].process.terminate()
    assert serve.started[0].wait().err.count("w: The ") == 1


@pytest.mark.slow
def test_sigterm_cancels_the_runs_and_leaves_no_child(serve, site, gate, watcher):
    watcher.create(site.url())
    stream = send(serve(), "POST", "/api/watch/w/run", headers=STREAM)
    wait_until(lambda: site.asked_for("/"))
    (server,) = serve.started
    lists = list(Path(f"/proc/{server.pid}/task").glob("*/children"))
    children = [int(pid) for each in lists for pid in each.read_text().split()]
    assert children or not lists

    server.process.terminate()
    done = server.wait()
    stream.close()
    assert (done.code, len(done.err.splitlines())) == (0, 1), done.err
    assert ended_runs(watcher) == [("w", 1, "cancelled")]
    for child in children:
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)


@pytest.mark.slow
def test_a_run_that_is_cancelled_during_its_last_steps_keeps_its_summary(
    serve, site, gate, watcher
):
    site["/page"] = page("Page")
    watcher.create(site.url("/page"), max_pages=1, heartbeat_url=site.url())
    base = serve()
    stream = send(base, "POST", "/api/watch/w/run", headers=STREAM)
    wait_until(lambda: site.asked_for("/"))
    assert call(base, "DELETE", "/api/watch/w/run")[0] == 202
    threading.Timer(1, gate.set).start()
    name, summary = last_event(stream)
    assert (name, summary["error"], ended_runs(watcher)) == ("done", None, [("w", 1, None)])


def test_it_refuses_to_start_on_a_port_in_use(site, watcher):
    taken = watcher("web", "--port", site.port)
    assert (taken.code, "--port" in taken.err) == (2, True)


@pytest.mark.slow
def test_without_allow_private_a_watch_made_here_reaches_nothing(serve, site, watcher):
    site.fallback = page("Internal")
    # In the server and its runs, every name leads to loopback.
    (watcher.folder / "sitecustomize.py").write_text(
        "import socket\nlook_up = socket.getaddrinfo\n"
        "socket.getaddrinfo = lambda host, *rest, **named: look_up('127.0.0.1', *rest, **named)\n"
    )
    watcher.env |= {"PYTHONPATH": str(watcher.folder), "WATCHER_TOKEN": "secret"}
    base, token = serve(), {"Authorization": "Bearer secret"}
    assert call(base, "GET", "/api/watch")[0] == 401
    status, refusal = call(base, "POST", "/api/watch", {"url": site.url()}, token)
    assert (status, "--allow-private" in refusal["error"]) == (400, True)

    disguised = f"http://intranet.test:{site.port}/"
    settings = {"id": "w", "url": disguised, "targets": [{"url": f"{disguised}value"}]}
    assert call(base, "POST", "/api/watch", settings, token)[0] == 201
    summary = call(base, "POST", "/api/watch/w/run", headers=token)[1]
    assert ("private address" in summary["error"], site.hits) == (True, [])


@pytest.mark.slow
def test_a_rendered_page_cannot_reach_a_host_that_was_not_named(make_site, client):
    pytest.importorskip("playwright", reason="the browser extra is not installed")
    site, other = make_site(), make_site("127.0.0.2")
    other.fallback, site["/own"] = "Internal", "Own"
    site["/"] = f"""<!doctype html><title>App</title><img src="{other.url("/image")}">
        <iframe src="{other.url("/frame")}"></iframe><p>Loading</p><script>
        new WebSocket("ws://127.0.0.2:{other.port}/socket");
        const ask = url => fetch(url, {{mode: "no-cors"}}).then(() => "reached", () => "refused");
        Promise.all([ask("/own"), ask("{other.url("/data")}")]).then(answers =>
          document.querySelector("p").textContent = answers.join(" then "))</script>"""
    client.post("/api/watch", json={"id": "w", "url": site.url(), "render": "always"})
    ran = client.post("/api/watch/w/run").json
    if "no browser was found" in str(ran):
        pytest.skip("there is no Chromium; run scripts/install-browser")
    assert (bool(site.asked_for("/own")), other.hits) == (True, [])
    assert client.get('/api/search?q="reached then refused"').json["total"] == 1, ran
