"""Filling `${NAME}` from the environment into requests, and removing the values from replies."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from urllib.parse import quote, quote_plus

from msgspec.structs import replace

from watcher.config.checks import PLACEHOLDER, checked
from watcher.config.credentials import (
    HIDDEN,
    MIN_SECRET_LENGTH,
    address_of,
    basic_token,
    is_password_field,
    login_fields,
    login_of,
    parameter_secrets,
    typed_secrets,
    watched_requests,
    without_login,
)
from watcher.config.receivers import receiver_key
from watcher.config.redaction import edit_body, spellings, without_password
from watcher.config.schema import Settings, Step, receivers
from watcher.domains import share_a_domain
from watcher.errors import UsageError
from watcher.urls import host_of, site_of

HARMLESS_HEADERS = frozenset(("accept", "accept-language", "content-type", "user-agent"))
_FORM = re.compile(r"(?![{\[])[^\s=&]+=[^\s&]*(&[^\s&]+)*")
_IN_ADDRESS = re.compile(r"(?:\$|%24)(?:\{|%7[Bb])(\w+)(?:\}|%7[Dd])")
# Read backwards from a value.
_WITHIN_ADDRESS = re.compile(r"""[^\s"'<>]*?[/?&]""")


def placeholder_uses(settings: Settings) -> set[tuple[str, ...]]:
    """Each text that holds a `${NAME}`, with the place where it is used."""
    uses: set[tuple[str, ...]] = {("proxy", settings.proxy or ""), *settings.headers.items()}
    uses.update(("url", request.url) for request in watched_requests(settings))
    for request in watched_requests(settings):
        uses.update((request.url, step.fill or "", step.value or "") for step in request.steps)
    for target in settings.targets:
        uses.add((target.url, target.body or ""))
        uses.update((target.url, *header) for header in target.headers.items())
    if login := settings.login:
        uses.update((login.url, "login", *field) for field in login.fields.items())
    uses.add(("heartbeat_url", settings.heartbeat_url or ""))
    for receiver in receivers(settings):
        uses.update((("notify", receiver.url), (receiver.url, "secret", receiver.secret or "")))
    return {use for use in uses if PLACEHOLDER.search(use[-1])}


def variable_names(settings: Settings) -> set[str]:
    """The environment variables that the settings name."""
    return _names_in(use[-1] for use in placeholder_uses(settings))


def request_secrets(settings: Settings) -> Iterator[str]:
    """What the watch sends with its requests that nobody else should get."""
    for request in watched_requests(settings):
        for name, value in request.headers.items():
            if name.lower() not in HARMLESS_HEADERS or PLACEHOLDER.search(value):
                yield value
        yield from (found[0] for found in PLACEHOLDER.finditer(request.url))
        yield from parameter_secrets(request.url)
        if login := login_of(request.url):
            yield login[1] or login[0]
        if request.body:
            yield request.body
        yield from (step.value for step in request.steps if step.fill and step.value)
    yield from login_fields(settings).values()
    if settings.proxy and ("@" in settings.proxy or PLACEHOLDER.search(settings.proxy)):
        yield settings.proxy


def _names_in(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in PLACEHOLDER.findall(text)}


class Secrets:
    """Fills a watch's `${NAME}` placeholders into requests, and takes the values out of replies."""

    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._urls = [request.url for request in watched_requests(settings) if request.url]
        self._values = {
            name: environment.get(name, "") for name in sorted(variable_names(settings))
        }

    def check(self) -> None:
        """Raises UsageError unless every variable is set and fits where it goes."""
        for name, value in self._values.items():
            if not value:
                raise UsageError(
                    f"The environment variable {name} is not set; set it and run again."
                )
        for request in watched_requests(self._settings):
            checked("headers", {name: self.fill(text) for name, text in request.headers.items()})
        self.proxy()

    def fill(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._values.get(match[1], match[0]), text)

    def fill_body(self, body: str) -> str:
        """Each value is escaped as the body's format needs."""
        escape: Callable[[str], str] = str
        if is_form(body):
            escape = quote_plus
        elif PLACEHOLDER.search(body) and _is_json(body):
            escape = _in_json
        return PLACEHOLDER.sub(lambda match: escape(self.fill(match[0])), body)

    def fill_steps(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        return tuple(replace(step, value=step.value and self.fill(step.value)) for step in steps)

    def proxy(self) -> str | None:
        proxy = self._settings.proxy
        return str(checked("proxy", self.fill(proxy))) if proxy else None

    def authorization(self, url: str) -> str | None:
        """The header for a watched URL's `user:password@`."""
        login = login_of(url)
        return f"Basic {basic_token(*map(self.fill, login))}" if login else None

    @cached_property
    def _user_names(self) -> set[str]:
        """The login's variables, other than passwords. Links may hold them, as in /users/ann."""
        fields = login_fields(self._settings).items()
        passwords = _names_in(text for name, text in fields if is_password_field(name))
        return _names_in(text for _, text in fields) - passwords

    @cached_property
    def _names_by_site(self) -> dict[str, set[str]]:
        names, login = defaultdict(set), self._settings.login
        for url in map(without_login, self._urls):
            names[site_of(url)].update(PLACEHOLDER.findall(url))
            if login and share_a_domain(host_of(url), host_of(login.url)):
                names[site_of(url)].update(self._user_names)
        return {site: found for site, found in names.items() if found}

    def fill_url(self, url: str) -> str:
        """The address to send. A variable goes only to a site whose watched URL names it."""
        if not self._names_by_site or not (names := self._names_by_site.get(site_of(url))):
            return url

        def filled(found: re.Match[str]) -> str:
            return quote(self._values[found[1]], safe="/:@") if found[1] in names else found[0]

        return _IN_ADDRESS.sub(filled, url)

    @cached_property
    def sent_values(self) -> set[str]:
        """The values that a server gets, and so may echo.

        One that is written out in a watched address is no secret.
        """
        values = {self._values[name] for name in _names_in(request_secrets(self._settings))}
        for login in filter(None, map(login_of, self._urls)):
            if PLACEHOLDER.search(":".join(login)):
                values.add(basic_token(*map(self.fill, login)))
        written = " ".join(self._urls)
        return {v for v in values if len(v) >= MIN_SECRET_LENGTH and v not in written}

    @cached_property
    def _in_urls(self) -> list[tuple[re.Pattern[str], str]]:
        """A pattern for the value of each variable in a URL, and what stands for it there."""
        names = _names_in(map(without_login, self._urls)) | self._user_names
        return [
            (re.compile(spellings(self._values[name])), address_of(f"${{{name}}}"))
            for name in sorted(names, key=lambda name: (-len(self._values[name]), name))
            if self._values[name] in self.sent_values
        ]

    @cached_property
    def _typed(self) -> re.Pattern[str] | None:
        """A pattern for the login's values, which a page may repeat in its form with escapes."""
        names = _names_in(login_fields(self._settings).values())
        values = self.sent_values.intersection(self._values[name] for name in names)
        longest_first = sorted(values, key=lambda value: (-len(value), value))
        return re.compile("|".join(map(spellings, longest_first))) if values else None

    @cached_property
    def _short_passwords(self) -> set[str]:
        fields, requests = login_fields(self._settings), watched_requests(self._settings)
        texts = [text for name, text in fields.items() if is_password_field(name)]
        texts += (secret.value for each in requests for secret in typed_secrets(each.steps))
        return {value for value in map(self.fill, texts) if 0 < len(value) < MIN_SECRET_LENGTH}

    def redact_url(self, url: str) -> str:
        """The address to store, which `fill_url` turns back."""
        for pattern, placeholder in self._in_urls:
            url = pattern.sub(placeholder, url)
        return url

    def without_password(self, url: str) -> str:
        """For the address that a redirect has led to."""
        return self._typed.sub(HIDDEN, url) if self._typed else url

    def redact(self, body: bytes) -> bytes:
        """Done before a body is stored, so that nothing made from it can show a secret."""
        for pattern, placeholder in self._in_urls:
            body = edit_body(body, partial(pattern.sub, partial(_replacement, placeholder)))
        if self._typed:
            body = edit_body(body, partial(self._typed.sub, HIDDEN))
        for password in self._short_passwords:
            body = edit_body(body, partial(without_password, password))
        spelt = {s.encode() for v in self.sent_values for s in (v, _in_json(v), quote_plus(v))}
        for value in sorted(spelt, key=lambda value: (-len(value), value)):
            body = body.replace(value, HIDDEN.encode())
        return body


def _replacement(placeholder: str, found: re.Match[str]) -> str:
    """A link keeps the variable's name, so that the crawl can follow it."""
    backwards = found.string[max(0, found.start() - 2000) : found.start()][::-1]
    return placeholder if _WITHIN_ADDRESS.match(backwards) else HIDDEN


def is_form(body: str) -> bool:
    return _FORM.fullmatch(body) is not None


def _is_json(body: str) -> bool:
    try:
        json.loads(body)
    except (ValueError, RecursionError):
        return False
    return True


def _in_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def shown_receiver(url: str) -> str:
    """Any part of a receiver's address may be its password, even what looks like a host."""
    if PLACEHOLDER.fullmatch(url):
        return url
    scheme = re.match(r"[a-z0-9+]*(?=://)", url, re.I)
    # The mark tells receivers apart, and is too short to guess a password from.
    mark = receiver_key(url)[:4]
    return f"{scheme[0] if scheme else ''}://{HIDDEN}-{mark}"
