import os
import signal
import threading

import pytest

from tests.faults.planted import crash_on_write, prelude
from tests.support.commands import wait_until
from tests.support.receivers import set_fee
from tests.support.site import redirect
from watcher import UsageError


@pytest.mark.slow
def test_it_is_requested_after_each_run_that_succeeds_and_no_other(site, hook, watcher):
    set_fee(site, 40)
    watcher.baseline(site.url(), heartbeat_url=hook.url("/ping"), notify=hook.url("/hook"))
    set_fee(site, 45)
    assert watcher.crawl("-a", "id=w").code == 0
    asked = [("GET", "/ping"), ("POST", "/hook"), ("GET", "/ping")]
    assert [(hit.method, hit.path) for hit in hook.hits] == asked

    set_fee(site, 50)
    assert watcher.run(prelude=prelude(crash_on_write, "seals")).code == 3
    site["/"] = 500
    assert watcher.run().code == 3

    answer = threading.Event()
    site["/"] = lambda hit: answer.wait(30) and 200
    site.hits.clear()
    started = watcher.start("run", "w", "--json")
    wait_until(lambda: site.asked_for("/"))
    os.kill(started.pid, signal.SIGINT)
    assert started.wait().json["stopped_by"] == "cancelled"
    answer.set()
    assert len(hook.asked_for("/ping")) == 2


@pytest.mark.parametrize("reply", [500, redirect("/elsewhere")])
def test_a_failed_request_is_a_warning_that_keeps_the_address_secret(site, hook, watcher, reply):
    hook["/S3CRET"] = reply
    set_fee(site, 40)
    watcher.create(site.url(), heartbeat_url=hook.url("/S3CRET"))
    done = watcher("run", "w", "--json", "--verbose")
    assert done.code == 0
    assert ["heartbeat_url answered HTTP" in each for each in done.json["warnings"]] == [True]
    assert [hit.path for hit in hook.hits] == ["/S3CRET"]
    shown = [done, watcher("show", "w"), watcher("list", "--json"), watcher("status")]
    assert "S3CRET" not in repr([*shown, *(file.read_text() for file in watcher.feeds.iterdir())])


def test_it_may_come_from_the_environment(site, hook, watcher):
    set_fee(site, 40)
    [warning] = watcher.baseline(site.url(), heartbeat_url="${PING}")["warnings"]
    assert "variable PING is not set" in warning
    watcher.env["PING"] = "S3CRET"
    [warning] = watcher.run()["warnings"]
    assert ("not an http" in warning, "S3CRET" in warning) == (True, False)
    watcher.env["PING"] = hook.url("/ping")
    assert (watcher.run()["warnings"], len(hook.asked_for("/ping"))) == ([], 1)


@pytest.mark.parametrize("url", ["S3CRET", "ftp://a.test/S3CRET", "http:///S3CRET", "http://a b/"])
def test_what_is_no_http_address_is_refused_when_it_is_set(site, watcher, url):
    with pytest.raises(UsageError, match="heartbeat_url is not an http") as refusal:
        watcher.create(site.url(), heartbeat_url=url)
    assert "S3CRET" not in str(refusal.value)


def test_a_private_host_that_the_operator_did_not_name_is_not_reached(site, hook, watcher):
    set_fee(site, 40)
    watcher.create(site.url(), heartbeat_url=f"http://localhost:{hook.port}/ping")
    watcher.query("""UPDATE watches SET trust = '{"private_hosts": ["127.0.0.1"]}'""")
    assert "private address" in watcher.run()["warnings"][0]
    assert hook.hits == []
