"""Failures, and how a watch is doing."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from watcher.records.changes import (
    Record,
)
from watcher.records.runs import RunRecord


class Cause(StrEnum):
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    OUT_OF_TIME = "out-of-time"
    DENIED = "denied"
    NOT_FOUND = "not-found"
    RATE_LIMITED = "rate-limited"
    HTTP_ERROR = "http-error"
    ROBOTS_TXT = "robots-txt"
    REDIRECT = "redirect"
    LOGIN_PAGE = "login-page"
    LOGIN_FORM = "login-form"
    LOGIN_REFUSED = "login-refused"
    ROBOT_CHECK = "robot-check"
    ERROR_PAGE = "error-page"
    EMPTY_PAGE = "empty-page"
    UNREADABLE = "unreadable"
    NO_MATCH = "no-match"
    STEP = "step"
    NO_BROWSER = "no-browser"
    RUN_FAILED = "run-failed"
    UNDELIVERED = "undelivered"


@dataclass(frozen=True, slots=True)
class Failure:
    cause: Cause
    reason: str
    """A few words in lower case, such as "HTTP 403"."""

    @classmethod
    def of_status(cls, status: int) -> Failure:
        detail = " (not ready yet)" if status == 202 else ""
        return cls(_CAUSE_OF_STATUS.get(status, Cause.HTTP_ERROR), f"HTTP {status}{detail}")


_CAUSE_OF_STATUS = {
    **dict.fromkeys((400, 401, 403, 407, 419, 451), Cause.DENIED),
    **dict.fromkeys((404, 410), Cause.NOT_FOUND),
    429: Cause.RATE_LIMITED,
}


class Health(StrEnum):
    NEW = "new"
    OK = "ok"
    WAITING = "waiting"
    OVERDUE = "overdue"
    DEGRADED = "degraded"
    FAILING = "failing"

    @property
    def needs_attention(self) -> bool:
        return self in (Health.OVERDUE, Health.DEGRADED, Health.FAILING)


class Subject(StrEnum):
    """What can fail, the most important first."""

    RUN = "run"
    START = "start"
    TARGET = "target"
    SITEMAP = "sitemap"
    RECEIVER = "receiver"
    SCREENSHOTS = "screenshots"
    PAGE = "page"
    LINK = "link"
    """A page that has never been read."""


@dataclass(frozen=True, kw_only=True)
class Problem(Record):
    """Things of one kind that fail, or are waited for, for one reason."""

    subject: Subject
    cause: Cause
    reason: str
    remedy: str
    count: int
    url: str | None
    """The address of the first of them, if they are pages."""
    runs: int
    """For how many runs in a row."""
    waiting: bool


@dataclass(frozen=True, kw_only=True)
class Watch(Record):
    """A watch and how it is doing. Secrets in its settings are hidden."""

    id: str
    url: str | None
    tags: list[str]
    settings: dict[str, Any]
    created_at: str
    feed_dir: str
    pages: int
    health: Health
    problem: str | None
    problems: list[Problem]
    running: bool
    paused: bool
    waiting: list[dict[str, Any]]
    """The `service`, `count` and `reason` of the work that is queued."""
    last_run: RunRecord | None
    next_run: str | None
    unreviewed: int = 0
    """How many of its changes are unread. A change and its parts are one."""
    node: str | None = None
    """The scrapyd node that it was dispatched to, which holds its runs and changes."""
    dropped_messages: int = 0
    """How many waiting messages were dropped by the edit that returned this."""

    @property
    def has_problem(self) -> bool:
        """An address that has only answered 404 counts, since it may be mistyped or out of date."""
        causes = (problem.cause for problem in self.problems if problem.waiting)
        return self.health.needs_attention or Cause.NOT_FOUND in causes


@dataclass(frozen=True, slots=True)
class Incident:
    """One thing that has failed in each of its last `runs` tries."""

    key: str
    subject: Subject
    url: str
    title: str
    cause: Cause
    reason: str
    is_waiting: bool = False
    """It is not there yet, or not there now, which is no failure."""
    runs: int = 1
    last_run: int = 0
    told_run: int | None = None
    has_ended: bool = False
    """It works again, but that has not been told yet."""
