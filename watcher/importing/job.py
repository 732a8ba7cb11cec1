"""One job of another monitor, or one row of a list, and the settings made from it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from msgspec import to_builtins
from msgspec.structs import replace

from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import basic_token, login_of, without_login
from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.config.secrets import placeholder_uses
from watcher.content.selectors import Selection
from watcher.errors import UsageError
from watcher.urls import start_address

ADDRESS = re.compile(
    r"[a-z][a-z0-9+.-]*://|(?://)?"
    r"(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\]|(?:[\w-]+\.)+[^\W\d][\w-]+\.?)(?:[:/?#]|$)",
    re.I,
)
ONE_PAGE = {"max_depth": 0, "max_pages": 1, "crawl_mode": "links"}


class Scope(StrEnum):
    PAGE = "page"
    SITE = "site"
    """The page and those below it."""


def scope_of(settings: Mapping[str, object]) -> Scope:
    is_page = (settings.get("max_depth"), settings.get("crawl_mode")) == (0, "links")
    return Scope.PAGE if is_page else Scope.SITE


COMMAND = "a command in a file is never run"
TEMPLATE = re.compile(r"\{\{|\{%")
_READS_ENVIRONMENT = "it holds ${NAME}, which watcher would read from the environment"
_SET_IT_YOURSELF = f"{_READS_ENVIRONMENT}; set it yourself if that is meant"
_METHODS = ("GET", "POST", "PUT", "PATCH")


def first_word(name: str) -> str:
    """The part of a name that is safe to show. The rest may be a command or a secret."""
    return re.split(r"[^\w-]", name)[0]


@dataclass
class ImportedJob:
    place: str
    """Where it stands in the file."""
    name: str = ""
    location: str = ""
    """The address as written, with any `#1` that tells two jobs apart."""
    url: str | None = None
    method: str = "GET"
    body: str | None = None
    selections: list[Selection] = field(default_factory=list)
    options: Settings = field(default_factory=Settings)
    is_row: bool = False
    """It comes from a list, and not from another monitor."""
    id: str | None = None
    """For an id that its name would not give."""
    scope: Scope | None = None
    has_schedule: bool = False
    """The file gives a schedule, even if that is "off"."""
    overrides: dict[str, object] = field(default_factory=dict)
    """Settings that are applied last."""
    not_carried: list[str] = field(default_factory=list)
    settings: Settings | None = None
    """None for a job that cannot become a watch."""

    def skip(self, what: str, why: str) -> None:
        """Note for the user that something is not carried over."""
        if (note := f"{what}: {why.rstrip('.')}.") not in self.not_carried:
            self.not_carried.append(note)

    def set_url(self, typed: str) -> None:
        if not typed:
            raise UsageError("it has no url; give it one.")
        if PLACEHOLDER.search(typed) or TEMPLATE.search(typed):
            raise UsageError("its url is a template; write the address out.")
        try:
            url = start_address(typed)
        except UsageError:
            raise UsageError(
                "its url is not a web address; give one like https://example.edu/."
            ) from None
        self.location, self.url = typed, without_login(url)
        if any(login := login_of(url) or ()):
            self.header("Authorization", f"Basic {basic_token(*login)}")

    def set(self, name: str, value: object, what: str) -> None:
        """If the setting refuses the value, `what` is listed as not carried over."""
        try:
            self.options = parse_settings({name: value}, self.options)
        except UsageError as error:
            self.skip(what, str(error))

    def add(self, name: str, value: str, what: str) -> None:
        """One more item for a setting that is a list."""
        try:
            items = getattr(parse_settings({name: [value]}), name)
        except UsageError as error:
            self.skip(what, "it is not a valid address" if name == "notify" else str(error))
            return
        merged = tuple(dict.fromkeys((*getattr(self.options, name), *items)))
        self.options = replace(self.options, **{name: merged})

    def header(self, name: str, value: str) -> None:
        what = f"header {first_word(name)}"
        if PLACEHOLDER.search(value):
            self.skip(what, _SET_IT_YOURSELF)
            return
        others = {k: v for k, v in self.options.headers.items() if k.lower() != name.lower()}
        self.set("headers", {**others, name: value}, what)

    def header_value(self, name: str) -> str:
        return next((v for k, v in self.options.headers.items() if k.lower() == name.lower()), "")

    def notify(self, url: str, what: str) -> None:
        if PLACEHOLDER.search(url):
            self.skip(what, _SET_IT_YOURSELF)
        else:
            self.add("notify", url, what)

    def proxy(self, url: str) -> None:
        if PLACEHOLDER.search(url):
            self.skip_proxy(_READS_ENVIRONMENT)
            return
        try:
            self.options = parse_settings({"proxy": url}, self.options)
        except UsageError as error:
            self.skip_proxy(str(error).rstrip("."))

    def skip_proxy(self, why: str) -> None:
        self.skip("proxy", f"{why}; the watch is paused, so that it does not go without one")
        self.options = replace(self.options, paused=True)

    def as_settings(self) -> Settings:
        settings = self._parsed()
        # Parsing undoes escapes, such as those of JSON inside a JSON string.
        if placeholder_uses(settings):
            raise UsageError(f"{_READS_ENVIRONMENT}; take that out.")
        return settings

    def _parsed(self) -> Settings:
        if self.method not in _METHODS:
            raise UsageError(f"its method is not one of {', '.join(_METHODS)}; use one of those.")
        if PLACEHOLDER.search(self.body or ""):
            raise UsageError(f"its body cannot be sent as written: {_READS_ENVIRONMENT}.")
        if not self.selections and self.method == "GET" and not self.body:
            limits = {} if self.scope is Scope.SITE else ONE_PAGE
            return parse_settings({"url": self.url, **limits, **self.overrides}, self.options)
        selections = list(dict.fromkeys(self.selections)) or [Selection()]
        targets = [
            {
                "url": self.url,
                "label": f"{self.name} {n}" if self.name and len(selections) > 1 else self.name,
                "selector": selection.selector,
                "selector_type": selection.selector_type,
                "extract_as": selection.extract_as,
                "method": self.method,
                "body": self.body,
                "steps": to_builtins(self.options.steps),
            }
            for n, selection in enumerate(selections, 1)
        ]
        return parse_settings({**self.overrides, "targets": targets, "steps": None}, self.options)

    def use_defaults(self, scope: Scope, defaults: Settings) -> None:
        """Add the tags, and take the scope and schedule that the file does not give."""
        self.scope = self.scope or scope
        self.set("tags", [*self.options.tags, *defaults.tags], "the tags for every row")
        if not (self.options.schedule or self.has_schedule):
            self.options = replace(self.options, schedule=defaults.schedule)
        if self.settings:
            self.settings = self.as_settings()


def read_job(place: str, fill: Callable[[ImportedJob], None]) -> ImportedJob:
    """A job that `fill` refuses comes back with the reason and no settings."""
    job = ImportedJob(place)
    try:
        fill(job)
        job.settings = job.as_settings()
    except UsageError as error:
        job.not_carried = [f"{job.place}: {error}"]
    except (UnicodeError, RecursionError):
        job.not_carried = [f"{job.place}: it holds a value too deep or odd to read; simplify it."]
    return job
