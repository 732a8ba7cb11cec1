"""Checks beyond a setting's type: that it is a valid address, id, pattern or header."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self
from urllib.parse import quote, urlsplit

from watcher.config.receivers import check_form, is_http, is_http_address
from watcher.config.schedule import checked_schedule
from watcher.config.tags import parse_tags
from watcher.errors import UsageError
from watcher.urls import resolve, route_of, site_of, start_address

MAX_ID_LENGTH = 64

_ID = re.compile(rf"[A-Za-z0-9_][A-Za-z0-9._-]{{0,{MAX_ID_LENGTH - 1}}}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]*")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
PLACEHOLDER = re.compile(r"\$\{(\w+)\}")


def checked(field: str, value: Any) -> Any:
    """The value of a field, already of the right type, as it is stored.

    The check is chosen by the field's name, so it applies in nested tables too.
    """
    if field.endswith("_patterns"):
        return [_pattern(field, pattern) for pattern in value]
    check = _CHECKS.get(field)
    return check(value) if check else value


@dataclass(frozen=True, slots=True)
class HostRule:
    """One entry of `allowed_hosts`."""

    host: str
    port: int | None
    subdomains: bool

    @classmethod
    def parse(cls, entry: str) -> Self:
        rest = re.sub(r"^(https?:)?//", "", entry.strip(), flags=re.I)
        bare = re.sub(r"^\*?\.", "", rest)
        url = None if re.match(r"[^/]*://", bare) else resolve("", f"http://{bare}")
        if url is None:
            raise UsageError(
                f"{entry!r} in allowed_hosts is not a host; "
                "give one like example.edu, example.edu:8080 or *.example.edu."
            )
        host = urlsplit(f"//{site_of(url)}").hostname or ""
        if bare != rest:
            # *.www.example.edu must not widen to *.example.edu.
            host = (urlsplit(url).hostname or "").rstrip(".")
        return cls(host, urlsplit(url).port, subdomains=bare != rest)

    def matches(self, host: str, port: int) -> bool:
        if self.port not in (None, port) and {self.port, port} != {80, 443}:
            return False
        if self.host in (host, host.removeprefix("www.")):
            return True
        return self.subdomains and host.endswith(f".{self.host}")


def _url(text: str) -> str:
    login, _, host = re.split(r"[/?#]", re.sub(r"^[^/?#]*//", "", text))[0].rpartition("@")
    if PLACEHOLDER.search(host):
        raise UsageError(
            "${NAME} cannot stand for a url's host; write the host out, and use ${NAME} in the "
            "path, the query or the password."
        )
    # The login is set aside, so that no message quotes it.
    bare = text.replace(f"//{login}@", "//", 1)
    if login and bare == text:
        raise UsageError(
            "The url is not a web address; give one like https://me:password@example.edu/."
        )
    url = start_address(bare) + route_of(text)
    if login:
        url = url.replace("//", f"//{quote(login, safe='%:$', errors='replace')}@", 1)
    for name in PLACEHOLDER.findall(text):
        url = url.replace(f"$%7B{name}%7D", f"${{{name}}}")
    return url


def _hosts(entries: list[str]) -> list[str]:
    hosts = [host for entry in entries for host in re.split(r"\s*,\s*", entry) if host]
    for host in hosts:
        HostRule.parse(host)
    return hosts


def _id(text: str) -> str:
    if not _ID.fullmatch(text):
        raise UsageError(
            f"{text!r} cannot be an id; use up to {MAX_ID_LENGTH} letters, digits, dots, "
            "dashes and underscores, not starting with a dot or a dash."
        )
    return text


def _pattern(field: str, pattern: str) -> str:
    import regex

    if "\b" in pattern:
        raise UsageError(
            f"{pattern!r} in {field} holds a backspace, which is what \\b means in double "
            "quotes; write \\\\b, or use single quotes."
        )
    try:
        regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        if re.search(r"^[*?]|\*\*", pattern) and not re.search(r"[\\()\[\]|^$]", pattern):
            raise UsageError(
                f"'{pattern}' in {field} is a glob, not a regular expression; "
                f"use '{_glob_as_regex(pattern)}'."
            ) from None
        raise UsageError(
            f"'{pattern}' in {field} is not a regular expression ({error}); "
            "put a backslash before a sign that stands for itself."
        ) from None
    return pattern


def _glob_as_regex(glob: str) -> str:
    body = ".*".join(re.escape(part) for part in re.split(r"\*+", glob.strip("*")))
    is_anchored = "*" in glob and not glob.endswith("*")
    return (body or ".*") + ("$" if is_anchored else "")


def _headers(headers: dict[str, str]) -> dict[str, str]:
    seen: dict[str, tuple[str, str]] = {}
    for name, value in headers.items():
        if not name or not _HEADER_NAME.fullmatch(name):
            # What follows the fault may be a value that was typed into the name.
            start = _HEADER_NAME.findall(name)[0]
            raise UsageError(
                f"The header name that starts {start!r} is not valid; "
                "use letters, digits and dashes, with no colon or space."
            )
        if _CONTROL.search(value):
            raise UsageError(
                f"The header {name} holds a line break or a control character; take it out."
            )
        if seen.setdefault(name.lower(), (name, value))[1] != value:
            raise UsageError(f"The header {name} is given twice with different values; keep one.")
    return dict(seen.values())


def _fields(fields: dict[str, str]) -> dict[str, str]:
    if not fields or "" in fields:
        raise UsageError(
            "login needs the names and values of the form's fields, like "
            '{username = "me", password = "${PASSWORD}"}.'
        )
    return dict(fields)


def _proxy(text: str) -> str:
    if "://" not in text:
        if PLACEHOLDER.match(text):
            return text
        text = f"http://{text}"
    sample = PLACEHOLDER.sub("1", re.sub(rf"^{PLACEHOLDER.pattern}", "http", text))
    url = None if re.search(r"\s", sample) else resolve("", sample)
    if url is None or "@" in sample.replace(urlsplit(sample).netloc, "", 1):
        raise UsageError(
            "The proxy is not an http address; give one like "
            "http://proxy.example.edu:3128, with any password percent-encoded."
        )
    return text


def _base_url(field: str, example: str, text: str) -> str:
    if "@" in text or PLACEHOLDER.search(text):
        raise UsageError(f"{field} is shown as it is, so it takes no password or ${{NAME}}.")
    url = None if re.search(r"[\s?#]", text.strip()) else resolve("", text)
    if url is None:
        raise UsageError(f"{text!r} in {field} is not a base address; give one like {example}.")
    return url.rstrip("/")


def _calendars(urls: list[str]) -> list[str]:
    return [_base_url("timestamp_calendars", "https://calendar.example.org", url) for url in urls]


def _notify(entries: list[Any]) -> list[Any]:
    for entry in entries:
        table = {"url": entry} if isinstance(entry, str) else entry
        url = table["url"]
        if PLACEHOLDER.match(url):
            continue
        check_form(PLACEHOLDER.sub("1", url))
        if table.get("secret") and not is_http(url):
            raise UsageError("Only a plain webhook is signed; take `secret` out of that receiver.")
    return entries


def _heartbeat_url(text: str) -> str:
    url = text.strip()
    sample = PLACEHOLDER.sub("1", url)
    if not PLACEHOLDER.match(url) and not is_http_address(sample):
        # The address is a secret, so it is not quoted.
        raise UsageError(
            "heartbeat_url is not an http or https address; "
            "give one like https://pings.example/abc, with any password percent-encoded."
        )
    return url


def _archivebox_command(text: str) -> str:
    with suppress(ValueError):
        if shlex.split(text):
            return text
    raise UsageError("archivebox_command is empty or has an open quote; write it as in a shell.")


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "url": _url,
    "tags": parse_tags,
    "allowed_hosts": _hosts,
    "headers": _headers,
    "fields": _fields,
    "proxy": _proxy,
    "schedule": checked_schedule,
    "notify": _notify,
    "heartbeat_url": _heartbeat_url,
    "timestamp_calendars": _calendars,
    "bitcoin_api": partial(_base_url, "bitcoin_api", "https://blockstream.info/api"),
    "ipfs_api": partial(_base_url, "ipfs_api", "http://127.0.0.1:5001"),
    "archivebox_url": partial(_base_url, "archivebox_url", "http://127.0.0.1:8000"),
    "archivebox_command": _archivebox_command,
}
