"""Several processes on one store."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier, Timer
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.commands import wait_until
from tests.support.site import page
from tests.support.web import BEARER, TOKEN
from watcher import list_changes
from watcher.store.database import Store


def test_a_new_store_waits_for_a_rival_that_is_making_it(tmp_path):
    path = tmp_path / "a.db"
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        done = Timer(0.2, rival.rollback)
        done.start()
        try:
            with Store(path) as store:
                assert store.value("PRAGMA journal_mode") == "wal"
        finally:
            done.join()


def test_all_who_race_to_make_a_store_get_it(tmp_path):
    together = Barrier(6)

    def make(path):
        together.wait()
        with Store(path) as store:
            return store.value("SELECT count(*) FROM watches")

    with ThreadPoolExecutor(6) as pool:
        for number in range(8):
            assert list(pool.map(make, [tmp_path / f"{number}.db"] * 6)) == [0] * 6


@pytest.mark.parametrize(("count", "rounds"), [(3, 1), pytest.param(8, 2, marks=pytest.mark.slow)])
def test_watches_write_at_once_while_the_web_app_reads(site, watcher, count, rounds):
    names = [f"w{number}" for number in range(count)]
    site.fill("/a", "/b")
    watcher.env["WATCHER_TOKEN"] = TOKEN
    web = watcher.start("web", "--port", 0, "--no-scheduler")
    runs = [watcher.start("run", site.url(), "--id", name) for name in names]
    said = wait_until(
        lambda: web._err.exists() and re.search(r"(\S+)/watch\n", web._err.read_text())
    )
    assert [done for run in runs if (done := run.wait()).code] == []

    def get(path):
        request = Request(said[1] + path, headers=BEARER)
        with build_opener(ProxyHandler({})).open(request, timeout=30) as answer:
            return json.load(answer)

    for number in range(rounds):
        site["/a"] = page("Page /a", f"<p>The hall is {('shut', 'open')[number]}.</p>")
        runs = [watcher.start("run", name) for name in names]
        while any(run.process.is_alive() for run in runs):
            listed = json.dumps(get("/api/watch"))
            assert all(f'"{name}"' in listed for name in names)
            get("/api/search?q=hall")
            runs[-1].process.join(0.05)
        assert [done for run in runs if (done := run.wait()).code] == []
    assert sorted(each.watch for each in list_changes(db=watcher.db)) == sorted(names * rounds)
    assert watcher.query("PRAGMA integrity_check") == [("ok",)]
    assert watcher("verify").code == 0
