"""Why a page, a run or a message failed, and what a person can do about it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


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
    ROBOT_CHECK = "robot-check"
    ERROR_PAGE = "error-page"
    EMPTY_PAGE = "empty-page"
    UNREADABLE = "unreadable"
    NO_MATCH = "no-match"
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

_REMEDIES = {
    Cause.CONNECTION: "Check the address, this machine's network and any proxy.",
    Cause.TLS: "Name the site's authority in ca_bundle, or ask the site to mend its certificate.",
    Cause.TIMEOUT: "Raise timeout, or leave the page out with url_exclude_patterns.",
    Cause.OUT_OF_TIME: "Raise max_seconds, or leave the page out with url_exclude_patterns.",
    Cause.DENIED: "Renew the cookie or key in headers, or leave the page out with "
    "url_exclude_patterns.",
    Cause.NOT_FOUND: "Check the address in a browser, and edit the watch if the page has moved.",
    Cause.RATE_LIMITED: "Set a delay, lower concurrency, or run the watch less often.",
    Cause.HTTP_ERROR: "Wait for the site to mend it, or leave the page out with "
    "url_exclude_patterns.",
    Cause.ROBOTS_TXT: "Leave the page out with url_exclude_patterns, or turn obey_robots off if "
    "the site allows you to.",
    Cause.REDIRECT: "If it has moved, give the new address to `watcher edit {id} --url`.",
    Cause.LOGIN_PAGE: "Put a signed-in Cookie in headers. {accept}",
    Cause.ROBOT_CHECK: "Set a delay or another User-Agent, or ask the site for access. {accept}",
    Cause.ERROR_PAGE: "Wait for the site to come back. {accept}",
    Cause.EMPTY_PAGE: "If scripts fill the page, set render to auto or always. {accept}",
    Cause.UNREADABLE: "Try the page with `watcher preview`, or leave it out with "
    "url_exclude_patterns.",
    Cause.NO_MATCH: "Correct the selector. To wait for it to match, use "
    "`watcher edit {id} --accept no-match`.",
    Cause.RUN_FAILED: "`watcher log {id}` shows the details.",
    Cause.UNDELIVERED: "Mend or replace the receiver, then run `watcher notify {id}`.",
}


def remedy(cause: Cause, watch_id: str) -> str:
    accept = f"To watch the page as it is, use `watcher edit {watch_id} --accept {cause}`."
    return _REMEDIES[cause].format(id=watch_id, accept=accept)
