"""Faults that a command's own process plants before it starts, by way of a prelude.

They are planted in SQLite, the file system, the clock, the HTML parser and Scrapy's components,
and name none of our private functions or modules.
"""

import itertools
import os
import re
import resource
import signal
import sqlite3
import sys
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from scrapy.spiderloader import SpiderLoader
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object
from scrapy.utils.project import get_project_settings
from selectolax.lexbor import LexborHTMLParser

FEED_FILE, REQUEST = "a feed file", "a request"
_WRITES_TO = r'^(INSERT|UPDATE|DELETE)( OR \w+)?( INTO| FROM)? ["\[]?'
# For each phase of a run, in order, the step that begins it. None: the step after a commit.
_FIRST_STEPS = {
    "opening": "",
    "beginning": rf"^{FEED_FILE}|{_WRITES_TO}runs\b",
    "crawling": f"^{REQUEST}",
    "storing": rf"{_WRITES_TO}(bodies|captures|readings)\b",
    "committing": rf"{_WRITES_TO}(addresses|page_states|versions|changes)\b",
    "publishing": None,
    "notifying": None,
    "sealing": r"\b(leaves|seals)\b",
    "indexing": r"\b(version_texts|search_index)\b",
    "ending": r"\b(outbox|incidents|run_logs)\b",
}
PHASES = tuple(_FIRST_STEPS)


def prelude(function, *arguments):
    return f"import {__name__} as planted; planted.{function.__name__}(*{arguments!r})"


def _on_connect(prepare):
    connect = sqlite3.connect

    def prepared(*arguments, **options):
        connection = connect(*arguments, **options)
        prepare(connection)
        return connection

    sqlite3.connect = prepared


def _before_each_step(act):
    """A step is an SQL statement, a new connection, or an operation on a file of the feed folder.

    `act` gets the name of the step's phase. The run must have a change to publish.
    """
    phases, last_step = list(PHASES), ""

    def take(step):
        nonlocal last_step
        if len(phases) > 1:
            first = _FIRST_STEPS[phases[1]]
            if re.search(first, step.strip(), re.I) if first else last_step == "COMMIT":
                del phases[0]
        # SQLite reports the statements that it makes itself as comments.
        if not step.startswith("--"):
            last_step = step
        act(phases[0])

    def audit(event, arguments):
        if event in ("open", "os.rename", "os.remove") and "/feeds/" in str(arguments[0]):
            take(FEED_FILE)
        elif event == "socket.connect":
            take(REQUEST)

    _on_connect(lambda connection: connection.set_trace_callback(take))
    sys.addaudithook(audit)


def _at_step(phase, number, act):
    steps = itertools.count()
    _before_each_step(lambda now: now == phase and next(steps) == number and act())


def list_steps(path):
    file = os.open(path, os.O_WRONLY | os.O_CREAT)
    _before_each_step(lambda phase: os.write(file, f"{phase}\n".encode()))


def kill_at(phase, number):
    _at_step(phase, number, lambda: os.kill(os.getpid(), signal.SIGKILL))


def fill_disk_at(phase, number, room):
    """From then on no file can be written beyond `room` bytes, which leaves some for stderr."""
    _at_step(phase, number, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))


def stop_store_growing():
    _on_connect(lambda connection: connection.execute("PRAGMA max_page_count = 1"))


def break_file_in(folder, event, number, code):
    """Unlike a folder's mode, this holds for root too."""
    seen = itertools.count()

    def audit(name, arguments):
        is_meant = name == event and Path(str(arguments[0])).is_relative_to(folder)
        if is_meant and next(seen) >= number:
            raise OSError(code, os.strerror(code))

    sys.addaudithook(audit)


def _our_modules():
    return [module for name, module in sys.modules.items() if name.startswith("watcher.")]


def _replace(original, fake):
    """In each of our modules that has imported `original`."""
    for module in _our_modules():
        for name in [name for name, value in vars(module).items() if value is original]:
            setattr(module, name, fake)


def set_constant(name, value):
    """For a limit that has no setting, in whichever modules hold it."""
    modules = [module for module in _our_modules() if name in vars(module)]
    assert modules, f"No module has {name}."
    for module in modules:
        setattr(module, name, value)


def shift_clock(days):
    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=days)

    _replace(datetime, Shifted)


# The rest stand for bugs: they raise an error that no code of ours expects.


def _crash(*arguments, **options):
    raise ZeroDivisionError


def crash_on_write(table):
    class Crashing(sqlite3.Connection):
        def execute(self, sql, *parameters):
            return super().execute(checked(sql), *parameters)

        def executemany(self, sql, *parameters):
            return super().executemany(checked(sql), *parameters)

    def checked(sql):
        return _crash() if re.search(rf"{_WRITES_TO}{table}\b", sql.strip(), re.I) else sql

    sqlite3.connect = partial(sqlite3.connect, factory=Crashing)


def crash_on_feed_file():
    sys.addaudithook(
        lambda event, on: event == "os.rename" and "/feeds/" in str(on[0]) and _crash()
    )


def crash_parser(words):
    def parse(html, *arguments, **options):
        return _crash() if words in str(html) else LexborHTMLParser(html, *arguments, **options)

    _replace(LexborHTMLParser, parse)


def crash_last_pipeline():
    pipelines = build_component_list(get_project_settings().getwithbase("ITEM_PIPELINES"))
    load_object(pipelines[-1]).process_item = lambda self, item: _crash()


def crash_spider_callback():
    load_object("watcher.items.PageItem").__init__ = _crash


def crash_spider_start():
    spider = SpiderLoader(get_project_settings()).load("watch")
    start = spider.start

    async def crashing(self):
        async for request in start(self):
            yield request
            _crash()

    spider.start = crashing
