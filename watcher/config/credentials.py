"""Which parts of a request are secrets: cookies, passwords, and values whose name says so."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from watcher.config.checks import PLACEHOLDER
from watcher.config.schema import Settings, Step, Target
from watcher.urls import site_of

HIDDEN = "(hidden)"
MIN_SECRET_LENGTH = 6

_LONGEST_WORD = 15
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"\w*(token|secret|passw(or)?d|passphrase|credentials?|sess(ion)?id|signature)"
    r"|\w*(api|access|auth|app|license|private|secret|subscription)key|[cx]srf\w*"
    r"|o?auth|authori[sz]ation|authentication|bearer|jwt|key|appid|pass|passcode|pw|pwd"
    r"|session|sess|sid|sig|hmac"
)
# As in sort_key, page_token or token_type.
_NO_SECRET = re.compile(
    r"(sort|order|cache|idempotency|public|page|next|continuation) (key|token)$"
    r"| (type|name|method|mode|version|url|uri)$"
)
_NO_PASSWORD = re.compile(r"user|log|mail|name|account|remember|lang|domain|realm|\bu?id\b", re.I)
_LOGIN = re.compile(r"^([^/]*//)([^/?#]*)@")
_PARAMETER = re.compile(r"(?<=[?&])[^?&#=]+=[^&#]*")
_JSON_MEMBER = re.compile(r'"([^"\\]+)"\s*:\s*"((?:[^"\\]|\\.)*)"')


class Secret(NamedTuple):
    value: str
    is_word: bool = False
    """It may be an ordinary word, as in `lang=english`, which pages may use too."""


def is_secret_name(name: str) -> bool:
    """
    >>> [is_secret_name(name) for name in ("X-Api-Key", "accessToken", "author", "Referer")]
    [True, True, False, False]
    """
    words = [word.lower() for word in _NAME_WORDS.findall(name)]
    return any(map(_SECRET_WORD.fullmatch, words)) and not _NO_SECRET.search(" ".join(words))


def is_password_field(name: str) -> bool:
    """Names may be in any language, so a field is a password unless it is known not to be."""
    says_so = is_secret_name(name) or re.search(r"pass|pwd|pin", name, re.I)
    return bool(says_so) or not _NO_PASSWORD.search(name)


def login_fields(settings: Settings) -> dict[str, str]:
    return settings.login.fields if settings.login else {}


def watched_requests(settings: Settings) -> list[Target]:
    """What the settings give for each request: the start page, each target, and the login."""
    start = Target(url=settings.url or "", headers=settings.headers, steps=settings.steps)
    login = [Target(url=settings.login.url)] if settings.login else []
    return [start, *settings.targets, *login]


def typed_secrets(steps: Iterable[Step]) -> list[Secret]:
    """The values of `fill` that no page may show. A word that is searched for is not one."""
    return [
        Secret(step.value)
        for step in steps
        if step.fill and step.value
        if is_secret_name(step.fill) or PLACEHOLDER.search(step.value)
    ]


def carries_secret(url: str, headers: Mapping[str, str], body: str | None = None) -> bool:
    """Whether a request, as the settings give it, holds a `${NAME}` or a secret of any length."""
    texts = (url, body or "", *headers.values())
    return any(map(PLACEHOLDER.search, texts)) or any(_in_request(url, headers, body))


def has_literal_secret(settings: Settings) -> bool:
    """Whether a secret of any length is written out, for the watch's requests or its proxy."""
    return any(not PLACEHOLDER.search(secret.value) for secret in _in_settings(settings))


def literal_secrets(settings: Settings) -> set[Secret]:
    """The secrets in the settings that are long enough to be hidden wherever they appear."""
    return set(filter(_is_to_hide, _in_settings(settings)))


def parameter_secrets(url: str) -> list[str]:
    return [secret.value for secret in _in_query(urlsplit(url).query) if _is_to_hide(secret)]


def _is_to_hide(secret: Secret) -> bool:
    return len(secret.value) >= MIN_SECRET_LENGTH and not PLACEHOLDER.search(secret.value)


def _in_settings(settings: Settings) -> Iterator[Secret]:
    for request in watched_requests(settings):
        yield from _in_request(request.url, request.headers, request.body)
        yield from typed_secrets(request.steps)
    yield from _in_login(settings.proxy or "")
    for name, value in login_fields(settings).items():
        if value and is_password_field(name):
            yield Secret(value, _is_word(value) and not is_secret_name(name))


def _in_request(url: str, headers: Mapping[str, str], body: str | None) -> Iterator[Secret]:
    yield from _in_login(url)
    if "?" in url:
        yield from _in_query(urlsplit(url).query)
    for name, value in headers.items():
        if name.lower() == "cookie":
            yield from _in_cookies(value)
        elif is_secret_name(name):
            yield from _in_header(value.strip())
    if body:
        yield from _in_query(body)
        for name, value in _JSON_MEMBER.findall(body):
            yield from _in_field(name, value)


def _in_login(url: str) -> Iterator[Secret]:
    if login := login_of(url):
        user, password = login
        # With no password, the name is the key.
        if secret := password or user:
            yield Secret(secret)
        if not PLACEHOLDER.search(password or user):
            yield Secret(basic_token(user, password))


def _in_query(query: str) -> Iterator[Secret]:
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if re.fullmatch(r"[\w.%\[\]-]+", name):
            yield from _in_field(unquote(name), unquote(value))


def _in_field(name: str, value: str) -> Iterator[Secret]:
    if value and is_secret_name(name):
        # These two also name a record or a term, as in ?key=physics and ?session=autumn.
        yield Secret(value, name.lower() in ("key", "session") and _is_word(value))


def _in_cookies(header: str) -> Iterator[Secret]:
    for pair in header.split(";"):
        name, equals, value = pair.partition("=")
        if value := unquote((value if equals else name).strip().strip('"')):
            yield Secret(value, _is_word(value) and not (equals and is_secret_name(name)))


def _in_header(value: str) -> Iterator[Secret]:
    scheme, _, rest = value.partition(" ")
    token = rest.strip() if rest and scheme.isalpha() else value
    if token:
        yield Secret(token)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = b64decode(token, validate=True).decode().partition(":")
            yield Secret(password or user)


def _is_word(value: str) -> bool:
    """A word or a number. Keys are longer, or mix letters with digits."""
    is_mixed = any(map(str.isalpha, value)) and any(map(str.isdigit, value))
    return len(value) <= _LONGEST_WORD and not is_mixed


def login_of(url: str) -> tuple[str, str] | None:
    """The `user:password@` of an address."""
    if not (found := _LOGIN.match(url)):
        return None
    user, _, password = found[2].partition(":")
    return unquote(user), unquote(password)


def basic_token(user: str, password: str) -> str:
    return b64encode(f"{user}:{password}".encode()).decode()


def without_login(url: str) -> str:
    return _LOGIN.sub(r"\1", url)


def with_login_of(source: str | None, url: str) -> str:
    """A URL on the source's site gets its `user:password@`, unless it has its own."""
    if not source or not login_of(source) or login_of(url) or site_of(url) != site_of(source):
        return url
    return url.replace("//", f"//{urlsplit(source).netloc.rpartition('@')[0]}@", 1)


def address_of(url: str) -> str:
    """A watched URL as its page is known: with no login, and each `${NAME}` percent-encoded."""
    return PLACEHOLDER.sub(r"$%7B\1%7D", without_login(url))


def shown_url(url: str, mark: str = HIDDEN) -> str:
    """A watched URL with the mark in place of its password and its secret parameters."""

    def shown(found: re.Match[str]) -> str:
        is_secret = any(map(_is_to_hide, _in_query(found[0])))
        return f"{found[0].partition('=')[0]}={mark}" if is_secret else found[0]

    login = login_of(url)
    if login and not PLACEHOLDER.fullmatch(login[1] or login[0]):
        kept = r"[^:]*:" if login[1] else ""
        url = re.sub(rf"^([^/]*//{kept})[^/?#]*@", rf"\g<1>{mark}@", url)
    return _PARAMETER.sub(shown, url)


def renewed_parameters(old: str, new: str) -> dict[str, str]:
    """Maps each old `name=key` to the new one, if the addresses differ only in such secrets."""
    pairs = zip(_PARAMETER.findall(old), _PARAMETER.findall(new), strict=False)
    renewed = {
        before: after
        for before, after in pairs
        if before != after
        and before.partition("=")[0] == after.partition("=")[0]
        and any(not secret.is_word for secret in _in_query(f"{before}&{after}"))
    }
    return renewed if with_renewed(old, renewed) == new else {}


def with_renewed(url: str, renewed: Mapping[str, str]) -> str:
    """Replace the renewed parameters in a URL, however they are percent-encoded."""
    by_text = {unquote(before): after for before, after in renewed.items()}
    return _PARAMETER.sub(lambda found: by_text.get(unquote(found[0]), found[0]), url)


def main_url(settings: Settings) -> str:
    return address_of(settings.url or settings.targets[0].url)
