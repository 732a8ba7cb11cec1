"""Runs `watcher` and `scrapy` in real processes, against a store of the test's own."""

import itertools
import json
import multiprocessing
import os
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.launcher"])


def _launch(*arguments):
    from tests.support.launcher import launch

    launch(*arguments)


def path_of(url):
    parts = urlsplit(url)
    return parts.path + (f"?{parts.query}" if parts.query else "")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Ran(dict):
    """A run's summary, with its exit code."""

    code: int

    @property
    def told(self):
        """Each change as (kind, path)."""
        return [(change["kind"], path_of(change["url"])) for change in self["changes"]]


class Started:
    def __init__(self, process, out, err):
        self.process, self._out, self._err = process, out, err
        self.pid = process.pid

    def wait(self):
        self.process.join(120)
        texts = (file.read_text() if file.exists() else "" for file in (self._out, self._err))
        return Done(self.process.exitcode, *texts)


class Watcher:
    """The watch that `create` makes, and that the other methods act on, has the id "w"."""

    def __init__(self, folder):
        self.folder = folder
        self.db = folder / "store" / "watcher.db"
        self.feeds = self.db.parent / "feeds" / "w"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "WATCHER_DB": str(self.db),
            "SCRAPY_SETTINGS_MODULE": "watcher.settings",
        }
        self._numbers = itertools.count()
        self._started = []

    def start(self, *arguments, program="watcher", prelude=""):
        """`prelude` is Python that the process runs first, to plant a fault."""
        number = next(self._numbers)
        out, err = (self.folder / f".{number}.{name}" for name in ("out", "err"))
        argv = [program, *map(str, arguments)]
        process = _forks.Process(
            target=_launch, args=(argv, self.env, self.folder, out, err, prelude)
        )
        process.start()
        self._started.append(process)
        return Started(process, out, err)

    def __call__(self, *arguments, **options):
        return self.start(*arguments, **options).wait()

    def crawl(self, *arguments, **options):
        return self("crawl", "watch", *arguments, program="scrapy", **options)

    def create(self, url=None, **settings):
        from watcher import create_watch

        return create_watch(url, {"id": "w", "retries": 0, **settings}, db=self.db)

    def edit(self, **settings):
        from watcher import edit_watch

        return edit_watch("w", settings, db=self.db)

    def run(self, *arguments, name="w", **options):
        done = self("run", name, "--json", *arguments, **options)
        assert done.out, done.err
        ran = Ran(done.json)
        ran.code = done.code
        return ran

    def baseline(self, url=None, **settings):
        self.create(url, **settings)
        ran = self.run()
        assert (ran.code, ran["baseline"], ran["changes"]) == (0, True, []), ran
        return ran

    def pages(self):
        """The rows of `watcher pages`, by path."""
        from watcher import list_pages

        return {path_of(row.url): row.to_dict() for row in list_pages("w", db=self.db)}

    def statuses(self):
        return {path: row["status"] for path, row in self.pages().items()}

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.db)) as connection, connection:
            return connection.execute(sql, parameters).fetchall()

    def close(self):
        for process in self._started:
            if process.is_alive():
                process.kill()
                process.join()
