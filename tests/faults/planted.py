"""Faults that a command's own process plants before it starts, by way of a prelude."""

import itertools
import os
import resource
import signal
import sqlite3
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from watcher import clock

_PHASES = {
    "seal": "sealing",
    "index_versions": "indexing",
    "publish": "publishing",
    "_commit": "committing",
    "judge": "comparing",
    "begin": "beginning",
}
PHASES = (*_PHASES.values(), "other")


def prelude(function, *arguments):
    return f"import {__name__} as planted; planted.{function.__name__}(*{arguments!r})"


def _phase():
    frame = sys._getframe()
    while frame:
        is_ours = frame.f_globals.get("__name__", "").startswith("watcher.")
        if is_ours and frame.f_code.co_name in _PHASES:
            return _PHASES[frame.f_code.co_name]
        frame = frame.f_back
    return "other"


def _on_connect(prepare):
    connect = sqlite3.connect

    def prepared(*arguments, **options):
        connection = connect(*arguments, **options)
        prepare(connection)
        return connection

    sqlite3.connect = prepared


def _before_each_step(act):
    """A step is an SQL statement, or an operation on a file of the feed folder."""

    def audit(event, arguments):
        if event in ("open", "os.rename", "os.remove") and "/feeds/" in str(arguments[0]):
            act()

    _on_connect(lambda connection: connection.set_trace_callback(lambda _: act()))
    sys.addaudithook(audit)


def _at_step(phase, number, act):
    steps = itertools.count()
    _before_each_step(lambda: _phase() == phase and next(steps) == number and act())


def list_steps(path):
    file = os.open(path, os.O_WRONLY | os.O_CREAT)
    _before_each_step(lambda: os.write(file, f"{_phase()}\n".encode()))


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


def shift_clock(days):
    clock.now = lambda: datetime.now(UTC) + timedelta(days=days)
