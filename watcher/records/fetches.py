"""Fetch requests and their results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from watcher.records.documents import Outline
from watcher.records.health import Cause, Failure
from watcher.records.pages import Capture
from watcher.records.resources import Resource

NOT_REACHED = Failure(Cause.OUT_OF_TIME, "not reached in this run")


@dataclass(frozen=True, eq=False)
class Fetch:
    key: str
    url: str
    request: str
    """The digest that its capture records; see `Capture.request`."""
    reference: Capture | None = None
    known: Capture | None = None
    """The capture to reuse if the same comes back."""
    conditional: bool = False
    """Send the validators of `known`."""
    repeat: bool = False
    """Another fetch of a page that this run has asked for."""
    is_check: bool = False
    """A repeat that counts towards `stability_checks`, and takes the first fetch's place."""
    is_probe: bool = False
    """A repeat at another spelling, or in the browser. Its result is only evidence."""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    for_target: bool = False
    method: str = "GET"
    body: str | None = field(default=None, repr=False)
    wait_for: str | None = None
    has_steps: bool = False
    was_rendered: bool = False
    """Its reference was, so an unchanged shell proves nothing."""
    built_from: tuple[str, ...] = ()
    """As in the page's last result."""

    @property
    def validators(self) -> dict[str, bytes]:
        if not (self.conditional and self.known) or self.was_rendered or self.has_steps:
            return {}
        return _validators(self.known)

    def validators_for(self, part: Resource) -> dict[str, bytes]:
        return _validators(part) if self.conditional else {}


def _validators(known: Capture | Resource) -> dict[str, bytes]:
    values = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: value.encode("latin-1") for name, value in values.items() if value}


@dataclass(frozen=True, kw_only=True, eq=False)
class Reply:
    """What the server, or the browser, answered in the end."""

    url: str
    status: int
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    body: bytes = field(repr=False)
    redirects: tuple[int | str, ...]
    """The status of each redirect on the way."""
    is_download: bool
    rendered: bool
    built_from: tuple[str, ...]
    got_empty_list: bool = False
    resources: Mapping[Resource, bytes] = field(default_factory=dict, repr=False)
    """What is stored with it, and the body of each."""

    def header(self, name: str) -> str | None:
        """`name` is in lower case."""
        return next((v for n, v in reversed(self.headers) if n.lower() == name), None) or None

    @property
    def is_detour(self) -> bool:
        return not {301, 308}.issuperset(self.redirects)


class Outcome(StrEnum):
    READ = "read"
    GONE = "gone"
    REDIRECTED = "redirected"
    FAILED = "failed"
    BARRED = "barred"
    NOT_REACHED = "not_reached"
    DOWNLOAD = "download"
    DROPPED = "dropped"
    """By a user's pipeline."""


@dataclass(frozen=True, slots=True)
class FetchResult:
    outcome: Outcome
    url: str
    """Where the fetch ended, or where a redirect that was not followed leads."""
    failure: Failure | None = None
    capture: Capture | None = None
    outline: Outline | None = None
    not_modified: bool = False
    has_other_headers: bool = False
    """A 304 whose indexing headers are not the stored ones. It may only have left them out."""
    is_detour: bool = False
    """A redirect on the way was not permanent."""
    built_from: tuple[str, ...] = ()
    """The paths of its own site that gave a rendered page its scripts and data."""
    got_empty_list: bool = False
    """A script of the rendered page asked for data, and there was none."""
    refreshes_to: str | None = None
    """The page was read as itself, but a browser would go on to this address."""
    needs_browser: bool = False
    """It was rendered for what its scripts show, and not because a setting asked for that."""
    is_baseline: bool = False
    """For a target, it shows what the last capture could not: where a refresh leads, or a list."""

    @property
    def why_unread(self) -> Failure:
        if self.outcome is Outcome.REDIRECTED:
            return Failure(Cause.REDIRECT, f"redirects to {self.url}")
        return self.failure or NOT_REACHED

    @property
    def reason(self) -> str:
        return self.why_unread.reason

    @property
    def read(self) -> tuple[Capture, Outline]:
        """What a result whose outcome is READ has."""
        assert self.capture and self.outline
        return self.capture, self.outline
