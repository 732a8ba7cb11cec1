"""Replacing known secrets by `(hidden)` in what is shown."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from html import escape
from typing import Any, TypeVar, cast

from watcher.config.credentials import HIDDEN, MIN_SECRET_LENGTH, Secret
from watcher.config.split_text import edit_split_text
from watcher.utils import LazySequence

T = TypeVar("T")

# A secret that is also a word or a number must not be found in these.
_HOST = rf"{re.escape(HIDDEN)}|https?://[\w.-]+(?::\d+)?(?![\w.:-]*@)"
_NOT_PROSE = rf"{re.escape(HIDDEN)}|https?://[^\s<>\"]+|</?[a-zA-Z][^<>]*>"
_CODE = r"(?is:<script\b.*?(?:</script|\Z)|<style\b.*?(?:</style|\Z))"
_EMPHASIS = re.compile(r"(?<!\\)[*~`]")
# Made by watcher, and read by programs. Settings are hidden by their place, in `hide_secrets`.
_OUR_OWN = re.compile(
    r"watch|id|part_of|watcherId|target|topic|kind|rule|tags|settings|feed_dir|sha256|\w+_(hash|at)"
)
# Secrets that are ordinary words are hidden only in these keys, and not in our own messages.
_FROM_A_PAGE = re.compile(
    r"before|after|head(ing|line)|text|path|\w*(title|h1|description)|(old|new)Value|unifiedDiff"
)


def edit_body(body: bytes, edit: Callable[[str], str]) -> bytes:
    """Bodies are searched as Latin-1, which keeps every byte as it is."""
    return edit(body.decode("latin-1")).encode("latin-1")


def spellings(value: str) -> str:
    """A pattern for the value as it stands, or escaped for an address, HTML, JSON or Markdown."""
    return "".join(map(_spellings_of, value))


def _spellings_of(sign: str) -> str:
    if sign.isascii() and sign.isalnum():
        return sign
    code, data = ord(sign), sign.encode(errors="replace")
    plain = {sign, f"\\{sign}", escape(sign), data.decode("latin-1"), "+" if sign == " " else sign}
    # In a query, a plus may stand for a space.
    plain |= {" ", "%20"} if sign == "+" else set()
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in data)
    coded = rf"(?i:{percent}|&#0*{code};|&#x0*{code:x};|\\u{code:04x})"
    return f"(?:{'|'.join([coded, *map(re.escape, sorted(plain, key=len, reverse=True))])})"


def without_password(password: str, html: str) -> str:
    """A short password is hidden only in input fields. Hiding every "2024" would reveal it."""
    if len(password) >= MIN_SECRET_LENGTH:
        return re.sub(spellings(password), HIDDEN, html)
    in_field = rf"""((?i:<input\s[^<>]{{,999}}?\bvalue)=["']?){spellings(password)}(?=["'\s>])"""
    return re.sub(in_field, rf"\1{HIDDEN}", html)


def _any_of(values: Iterable[str]) -> str:
    longest_first = sorted(values, key=lambda value: (-len(value), value))
    return "|".join(map(spellings, longest_first)) or "(?!)"


def shown_secrets(secrets: Collection[Secret]) -> re.Pattern[str] | None:
    """A pattern for the secrets in a page's text, in any case."""
    keys = _any_of(each.value for each in secrets if not each.is_word)
    words = _any_of(each.value for each in secrets if each.is_word)
    return re.compile(rf"{keys}|\b(?:{words})\b", re.I) if secrets else None


class Redactor:
    """Every key is replaced by the same mark, so that a renewed key is not a change.

    A word such as the cookie `lang=english` is hidden only as a whole word of the text. Each has
    a mark of its own, so an edit from one to another still shows.
    """

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.secrets = sorted(set(secrets))
        keys = {secret.value for secret in self.secrets if not secret.is_word}
        words = [secret.value for secret in self.secrets if secret.value not in keys]
        self._any = re.compile(_any_of([*keys, *words]))
        as_parameter = f"(?:(?<=[?&;]key=)|(?<=[?&;]session=))(?:{_any_of(words)})(?![\\w%])"
        self._keys = re.compile(f"(?P<kept>{_HOST})|{_any_of(keys)}|{as_parameter}")
        distinctive = (key for key in keys if not re.fullmatch(r"\d+|[a-zA-Z-]{,15}", key))
        self._distinctive = re.compile(_any_of(distinctive))
        self._words = [
            (
                re.compile(rf"(?P<kept>{_CODE}|{_NOT_PROSE})|(?<!\w){spellings(word)}(?!\w)"),
                f"{HIDDEN}-{number}" if number > 1 else HIDDEN,
            )
            for number, word in enumerate(words, 1)
        ]

    def __bool__(self) -> bool:
        return bool(self.secrets)

    def finds(self, text: str) -> bool:
        return bool(self.secrets and self._any.search(text))

    def shows_in(self, text: str) -> bool:
        """Whether the text has a secret, or the mark that stands for one."""
        return HIDDEN in text or self.finds(text)

    def address(self, url: str) -> str:
        return _replaced(self._keys, HIDDEN, url) if self.finds(url) else url

    def text(self, text: str) -> str:
        """Plain text, Markdown or HTML."""
        if not self.finds(text):
            return text
        text = self.address(text)
        for pattern, mark in self._words:
            text = _replaced(pattern, mark, text)
        return text

    def html(self, html: str) -> str:
        """As `text`, but also where markup splits a secret."""
        return self.text(self._without_split_secrets(html)) if self else html

    def body(self, body: bytes) -> bytes:
        """A body as it may be shown."""
        return edit_body(body, self.html) if self else body

    def source(self, body: bytes) -> bytes:
        """A body for a selector, which could pick out half a key. Tags and numbers stay whole."""

        def edit(text: str) -> str:
            return self._distinctive.sub(HIDDEN, self._without_split_secrets(text))

        return edit_body(body, edit) if self else body

    def record(self, record: T) -> T:
        """A copy of a dataclass, table or list, with all the text in it redacted."""
        return cast(T, self._within(record)) if self else record

    def _without_split_secrets(self, html: str) -> str:
        return edit_split_text(html, self._any, self.text)

    def _markdown(self, text: str) -> str:
        """In a change that was stored with a key in it, emphasis may cut that key in two."""
        text = self.text(text)
        plain = _EMPHASIS.sub("", text)
        return text if (shown := self.address(plain)) == plain else shown

    def _within(self, value: Any, name: str = "") -> Any:
        if isinstance(value, Enum) or _OUR_OWN.fullmatch(name):
            return value
        if isinstance(value, str):
            return self._markdown(value) if _FROM_A_PAGE.fullmatch(name) else self.address(value)
        if isinstance(value, dict):
            return {key: self._within(each, str(key)) for key, each in value.items()}
        if type(value) in (list, tuple):
            return type(value)(self._within(each, name) for each in value)
        if isinstance(value, LazySequence):
            return [self._within(each, name) for each in value]
        if is_dataclass(value) and not isinstance(value, type):
            return replace(
                value, **self._within({f.name: getattr(value, f.name) for f in fields(value)})
            )
        return value


def _replaced(pattern: re.Pattern[str], mark: str, text: str) -> str:
    return pattern.sub(lambda found: found["kept"] or mark, text)
