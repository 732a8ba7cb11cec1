"""Watches that run together, in crawlers that leave out what only a user's settings need."""

import gzip
import json
import os
import re
import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from tests.support.commands import Watcher, wait_until
from tests.support.site import Reply, in_turn, page, redirect
from watcher import create_watch, edit_watch, get_watch
from watcher.store.codec import decompress

pytestmark = pytest.mark.slow

FIND_MINE = "import sys; sys.path.append('.')"
# On a busy machine robots.txt would grow stale, and be fetched again at any point.
PATIENT = "from watcher.download import sharing; sharing.REPLY_SECONDS = 3600\n"
CRASH = """
from watcher.{module} import {owner}
usual = {owner}.{method}
def crash(self, *arguments, **named):
    if self.run.watch.id == "bad":
        raise KeyError("planted")
    return usual(self, *arguments, **named)
{owner}.{method} = crash
"""
# Times, and the hashes and signatures of what holds them.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|\w{3}, \d\d \w{3} \d{4} [\d:]+|seconds\W+[\d.]+"
)
TABLES = (
    "watches runs run_logs addresses page_states captures checks versions changes held_back"
    " incidents outbox facts"
)


def offer(price, token=""):
    body = f'<p>A kettle that boils water.</p><p id="price">{price} EUR</p><p>Token {token}</p>'
    return page("Kettle", body)


def publish(site, elsewhere, day):
    """The pages change on day 2, stay so on day 3, and the broken ones are mended on day 4."""
    is_new, is_broken = day >= 2, day in (2, 3)
    now = offer(45 if is_new else 40)
    site.routes = {
        "/robots.txt": "User-agent: *\nDisallow: /barred\n" * is_new,
        "/same": offer(40),
        "/token": offer(40, f"{day}f3a9c1e7b5d24086{day}9a7e3c1f5b8d2e4"),
        **dict.fromkeys(("/edited", "/pending", "/target", "/barred", "/new", "/headers"), now),
        "/gone": 404 if is_broken else now,
        "/down": 500 if is_broken else now,
        "/retried": in_turn(503, now),
        "/wait": Reply(status=429, headers={"Retry-After": "3600"}) if is_new else now,
        "/cut": (lambda hit: None) if is_broken else now,
        "/moved": redirect("/new", 301) if is_new else now,
        "/loop": redirect("/loop") if is_broken else now,
        "/private": redirect(elsewhere.url("/")) if is_broken else now,
        "/refresh": page("Wait", head='<meta http-equiv="refresh" content="0; url=/new">'),
        "/zipped": Reply(
            gzip.compress(now.encode(), mtime=0), headers={"Content-Encoding": "gzip"}
        ),
        "/cookie": lambda hit: (
            now if "cookie" in hit.headers else redirect("/cookie", **{"Set-Cookie": "seen=1"})
        ),
        "/framed": page("Framed", '<p>Our offer.</p><iframe src="/new"></iframe>'),
        "/post": lambda hit: Reply(json.dumps({"n": day // 2}), content_type="application/json"),
    }


def create_all(site, hook, db):
    usual = {"retries": 1, "alert_after": 1}
    pages = "same token edited pending barred gone down retried wait cut moved loop refresh zipped"
    own = {
        "edited": {"notify": [hook.url("/told")]},
        "pending": {"stability_checks": 2},
        "headers": {"headers": {"X-Mine": "1"}},
        "same": {"heartbeat_url": hook.url("/alive")},
    }
    for name in (*pages.split(), "cookie", "framed", "headers"):
        settings = {"id": name, "max_pages": 1, "max_depth": 0, **usual, **own.get(name, {})}
        create_watch(site.url(f"/{name}"), settings, db=db)
    for target in (
        {"url": site.url("/target"), "selector": "#price"},
        {"url": site.url("/private"), "selector": "#price"},
        {"url": site.url("/post"), "method": "POST", "body": "a=1"},
    ):
        name = target["url"].rpartition("/")[2]
        create_watch(None, {"id": name, "targets": [target], **usual}, db=db)


def steady(value):
    return VARYING.sub("", str(value))


def stored(watcher):
    with closing(sqlite3.connect(watcher.db)) as store:
        rows = {name: store.execute(f"SELECT * FROM {name}").fetchall() for name in TABLES.split()}
    rows["run_logs"] = [(*row[:2], decompress(row[2])) for row in rows["run_logs"]]
    files = (path for path in watcher.db.parent.glob("feeds/*/*"))
    return {name: list(map(steady, own)) for name, own in rows.items()} | {
        f"{path.parent.name}/{path.name}": steady(path.read_text()) for path in files
    }


def heard(server, *, with_headers):
    hits, server.hits = server.hits, []
    return [steady((h.method, h.path, with_headers and h.headers, h.body)) for h in hits]


@pytest.fixture
def full(tmp_path):
    """With a settings module of the user's, each crawler has all its settings and extensions."""
    commands = Watcher(tmp_path / "full")
    commands.folder.mkdir()
    (commands.folder / "mine.py").write_text("from watcher.settings import *")
    commands.env["SCRAPY_SETTINGS_MODULE"] = "mine"
    yield commands
    commands.close()


@pytest.mark.parametrize("etags", [False, True])
def test_they_ask_store_and_tell_what_full_crawlers_do(site, make_site, hook, watcher, full, etags):
    site.etags, elsewhere = etags, make_site("127.0.0.2")
    create_all(site, hook, watcher.db)
    shutil.copytree(watcher.db.parent, full.db.parent)
    told = Counter()
    for day in range(5):
        hook.fallback = 500 if day == 2 else 200
        seen = []
        for commands, prelude in ((watcher, ""), (full, FIND_MINE)):
            publish(site, elsewhere, day)
            done = commands("run", "--all", "--json", prelude=PATIENT + prelude)
            seen.append(
                {
                    "printed": (done.code, steady(done.out).splitlines(), done.err),
                    "requests": heard(site, with_headers=True),
                    "messages": heard(hook, with_headers=False),
                    **stored(commands),
                }
            )
        assert seen[0].keys() == seen[1].keys()
        for name in seen[0]:
            assert seen[0][name] == seen[1][name], (day, name)
        told.update(watcher.query("SELECT watch, kind, run FROM changes WHERE run = ?", day + 1))
    changed = {(watch, run) for watch, kind, run in told if kind == "changed"}
    assert changed >= {("edited", 3), ("pending", 4), ("zipped", 3), ("cookie", 3), ("retried", 3)}
    assert {watch for watch, *_ in told} >= {"target", "post", "down", "cut", "private", "barred"}
    assert not {watch for watch, *_ in told} & {"same", "token"}
    assert elsewhere.hits == []


def create_two(site, other, watcher, **settings):
    site.fallback = other.fallback = page("Home")
    for name, server in (("bad", site), ("good", other)):
        create_watch(server.url("/"), {"id": name, "max_pages": 1, **settings}, db=watcher.db)


def summaries(done):
    return {each["watch"]: each for each in map(json.loads, done.out.splitlines())}


@pytest.mark.parametrize(
    "place",
    [
        "spiders.watch WatchSpider _request",
        "spiders.watch WatchSpider parse_reply",
        "pipelines.store StorePipeline process_item",
    ],
)
def test_a_fault_fails_its_own_run_alone(site, make_site, watcher, place):
    create_two(site, make_site(), watcher)
    crash = CRASH.format(**dict(zip(("module", "owner", "method"), place.split(), strict=True)))
    ran = summaries(watcher("run", "--all", "--json", prelude=crash))
    assert ran["bad"]["stopped_by"] == "error"
    assert "planted" in ran["bad"]["error"]
    assert (ran["good"]["error"], ran["good"]["pages_ok"]) == (None, 1)


def test_one_that_hangs_holds_up_no_other_and_can_be_cancelled(site, make_site, watcher):
    create_two(site, make_site("127.0.0.2"), watcher)
    site["/"] = lambda hit: site.closing.wait() and None
    started = watcher.start("run", "--all", "--json")
    ended = "SELECT watch FROM runs WHERE finished_at NOT NULL"
    wait_until(lambda: site.asked_for("/") and watcher.query(ended) == [("good",)])
    os.kill(started.pid, signal.SIGINT)
    assert summaries(started.wait())["bad"]["stopped_by"] == "cancelled"
    assert not get_watch("bad", db=watcher.db).running


def test_a_receiver_that_hangs_holds_up_no_other_watch(site, make_site, hook, watcher):
    other = make_site("127.0.0.2")
    create_two(site, other, watcher)
    edit_watch("bad", {"heartbeat_url": hook.url("/")}, db=watcher.db)
    hook["/"] = lambda hit: hook.closing.wait() and None
    other["/"] = lambda hit: wait_until(lambda: hook.hits) and page("Home")
    watcher.start("run", "--all")
    wait_until(lambda: watcher.query("SELECT watch FROM run_logs"))
    assert watcher.query("SELECT watch FROM run_logs") == [("good",)]
