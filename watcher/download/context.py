"""What the spider tells the middlewares about a request, and how they refuse one."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from watcher.config.schema import Step
from watcher.records import Cause, Failure, Outcome, Source

META_KEY = "watcher"
REDIRECTED_TO_KEY = "watcher_redirected_to"
MAY_SHARE_KEY = "watcher_may_share"
"""The reply that another watch has just got to the same request will do."""
RENDERED_FLAG = "rendered"
BUILT_FROM_KEY = "watcher_built_from"
EMPTY_LIST_KEY = "watcher_got_empty_list"


@dataclass(frozen=True)
class Shot:
    """Asks the browser for a PNG in the place of the page's HTML."""

    selector: str | None = None
    """After `css=` or `xpath=`. None for the whole page."""
    ignored: tuple[str, ...] = ()
    is_compared: bool = True
    """Then a style or a picture that did not arrive is a failure, and not another look."""
    is_stored: bool = False
    """The page has been read already, so a script of it that fails or leaves does not matter."""


@dataclass(frozen=True)
class Context:
    url: str
    """The address first asked for. The headers are for its host alone."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    fill_url: Callable[[str], str] = str
    """Puts in the value of each `${NAME}`, at the last moment, so that nothing else sees it."""
    redact_url: Callable[[str], str] = str
    may_follow: Callable[[str], bool] = lambda _: True
    gets_cookies: Callable[[str], bool] = lambda _: True
    may_get_body: Callable[[str], bool] | None = None
    """Where a redirect may take the request's body, if not just to its own site."""
    retry: Callable[[Request], Request | None] = lambda _: None
    """Asked when the browser fails on a page, which a new login may mend."""
    is_logged_out: Callable[[Response], bool] = lambda _: False
    """A login form in the page's place gets no steps and no screenshot."""
    is_page: bool = False
    """A site's page, as opposed to a target, a robots.txt or a sitemap."""
    may_be_picture: bool = False
    """The user named its address. A picture that a page only links to is not downloaded."""
    must_render: Callable[[Source], bool] | None = None
    """Asked of a page as it was served."""
    wait_for: str | None = None
    steps: tuple[Step, ...] = field(default=(), repr=False)
    """With each `${NAME}` filled in."""
    note_repeat: Callable[[int, bool], None] = lambda _number, _has_matched: None
    """Told whether the selector of a step with `repeat` has matched."""
    built_from: tuple[str, ...] = ()
    shot: Shot | None = None
    secrets: Callable[[], re.Pattern[str] | None] = lambda: None
    """Gives a pattern for what no screenshot may show."""


def context_of(request: Request) -> Context:
    context: Context | None = request.meta.get(META_KEY)
    return context or Context(request.url)


class Refused(IgnoreRequest):
    """A request was not made, or a redirect to `url` was not followed."""

    def __init__(
        self,
        outcome: Outcome,
        reason: str | None = None,
        url: str | None = None,
        *,
        cause: Cause = Cause.UNREADABLE,
    ) -> None:
        super().__init__(reason or outcome.value)
        self.outcome = outcome
        self.failure = Failure(cause, reason) if reason else None
        self.url = url

    @classmethod
    def of(cls, failure: Failure) -> Refused:
        return cls(Outcome.FAILED, failure.reason, cause=failure.cause)

    def copy(self) -> Refused:
        """For raising again, since an exception gathers the tracebacks of each raise."""
        return Refused.of(self.failure) if self.failure else Refused(self.outcome)


class BadRedirect(Refused):
    def __init__(self, reason: str) -> None:
        super().__init__(Outcome.FAILED, reason, cause=Cause.REDIRECT)


class StepFailed(Refused):
    def __init__(self, reason: str, screenshot: bytes | None) -> None:
        super().__init__(Outcome.FAILED, reason, cause=Cause.STEP)
        self.screenshot = screenshot


def merged_cookies(older: bytes, newer: bytes) -> bytes:
    """One Cookie header, in which a newer cookie takes the place of an older one of its name."""

    def name(pair: bytes) -> bytes:
        return pair.partition(b"=")[0].strip()

    renewed = set(map(name, newer.split(b";")))
    kept = (pair.strip() for pair in older.split(b";") if name(pair) not in renewed)
    return b"; ".join(filter(None, (*kept, newer)))
