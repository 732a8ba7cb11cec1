"""A run's log, which `watcher log` shows."""

from __future__ import annotations

from traceback import format_exception
from typing import Literal

from watcher import clock
from watcher.errors import WatcherError
from watcher.records import LogLine


class RunLog:
    def __init__(self) -> None:
        self.lines: list[LogLine] = []

    def add(
        self, level: Literal["info", "warning", "error"], message: str, url: str | None = None
    ) -> None:
        self.lines.append(LogLine(clock.stamp(), level, message, url))

    def crashed(self, error: BaseException) -> None:
        """An error that is raised on purpose says all in its message."""
        if not isinstance(error, WatcherError):
            self.add("error", "".join(format_exception(error)).rstrip())
