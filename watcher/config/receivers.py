"""Checks on a receiver's address. The address is a secret, so no message here quotes it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from watcher.errors import UsageError
from watcher.urls import resolve

_SCHEME = re.compile(r"([a-z0-9]+)://", re.I)
_PARTS = re.compile(r"(\w+?)s?://(?:([^?]*)@)?([^/?]*)([^?]*)(.*)", re.S)
# These act on the server itself, or read their keys from its files.
_LOCAL_SCHEMES = frozenset(
    (
        *("dbus", "kde", "qt", "glib", "gio", "gnome", "macosx", "windows", "syslog"),
        *("blink1", "cups", "cupss", "vapid"),
    )
)
_LOCAL_ARGUMENT = re.compile(
    r"[?&;][\s+]*(template|attach|keyfile|subfile|pgp\w*|wkd)\s*(?:[=&;]|$)", re.I
)


def scheme_of(url: str) -> str:
    found = _SCHEME.match(url)
    return found[1].lower() if found else ""


def is_http(url: str) -> bool:
    return scheme_of(url) in ("http", "https")


def is_http_address(url: str) -> bool:
    """Whether it is an http or https address that can be requested as it is."""
    is_clean = not re.search(r"[\s\x00-\x1f\x7f]|^\w+:///", url)
    return is_http(url) and is_clean and resolve("", url) is not None


def check_form(url: str) -> None:
    if not scheme_of(url) or re.search(r"[\x00-\x1f\x7f]", url):
        raise UsageError(
            "An entry of notify is not an address; give an apprise URL like "
            "mailtos://user:password@example.edu, or a webhook's https address."
        )
    if is_http(url) and not is_http_address(url):
        raise UsageError(
            "A webhook in notify is not a valid address; give one like "
            "https://example.edu/hook, with any password percent-encoded."
        )


def refuse_local_features(url: str) -> None:
    """Raises UsageError if the receiver would use the server's files, environment or desktop."""
    feature = f"{scheme_of(url)}://" if scheme_of(url) in _LOCAL_SCHEMES else None
    # Twice, as apprise unquotes some arguments twice.
    if argument := _LOCAL_ARGUMENT.search(unquote_plus(unquote_plus(url))):
        feature = f"{argument[1].lower()[:8]}="
    if feature:
        raise UsageError(
            f"A receiver with {feature} uses the server itself, so it cannot be set through "
            "the web; use `watcher edit` for it."
        )


def receiver_key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]


def successors(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each address that an edit removed, with the corrected address that replaces it, if any."""
    added = [url for url in dict.fromkeys(new) if url not in old]
    for removed in (url for url in dict.fromkeys(old) if url not in new):
        corrected = next((url for url in added if _is_correction(removed, url)), None)
        if corrected:
            added.remove(corrected)
        yield removed, corrected


def _is_correction(old: str, new: str) -> bool:
    """Whether the service is the same, and at most one of login, host, path and query differs."""
    before, after = _PARTS.fullmatch(old), _PARTS.fullmatch(new)
    if not before or not after or before[1].lower() != after[1].lower():
        return False
    return sum(before[part] != after[part] for part in range(2, 6)) <= 1
