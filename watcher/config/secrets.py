"""Settings that may hold secrets: how `${NAME}` is filled in, and how they are shown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from watcher.config.checks import PLACEHOLDER, checked
from watcher.config.schema import Settings
from watcher.errors import UsageError

HIDDEN = "(hidden)"
MIN_REDACTED_LENGTH = 6

_HARMLESS_HEADERS = frozenset(("accept", "accept-language", "content-type", "user-agent"))
_ONLY_A_PLACEHOLDER = re.compile(rf"((Bearer|Basic|Token) )?{PLACEHOLDER.pattern}", re.I)


def placeholders(settings: Settings) -> list[str]:
    """The names of the environment variables that a run needs."""
    names = (match[1] for text in _secret_texts(settings) for match in PLACEHOLDER.finditer(text))
    return list(dict.fromkeys(names))


def _secret_texts(settings: Settings) -> Iterator[str]:
    yield from settings.headers.values()
    yield settings.proxy or ""
    for target in settings.targets:
        yield from target.headers.values()
        yield target.body or ""


class Secrets:
    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._values = {name: environment.get(name, "") for name in placeholders(settings)}

    def check(self) -> None:
        """Raises UsageError unless every variable is set and fits where it goes."""
        for name, value in self._values.items():
            if not value:
                raise UsageError(
                    f"The environment variable {name} is not set; set it and run again."
                )
        for headers in (self._settings.headers, *(t.headers for t in self._settings.targets)):
            checked("headers", {name: self.fill(text) for name, text in headers.items()})
        self.proxy()

    def fill(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._values.get(match[1], match[0]), text)

    def proxy(self) -> str | None:
        proxy = self._settings.proxy
        return str(checked("proxy", self.fill(proxy))) if proxy else None

    def redact(self, text: str) -> str:
        for value in self._values.values():
            if len(value) >= MIN_REDACTED_LENGTH:
                text = text.replace(value, HIDDEN)
        return text


def hide_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as they may be shown. A `${NAME}` is no secret, so it stays."""
    shown = dict(settings)
    if shown.get("headers"):
        shown["headers"] = {
            name: value if name.lower() in _HARMLESS_HEADERS else _hidden(value)
            for name, value in shown["headers"].items()
        }
    if shown.get("proxy"):
        shown["proxy"] = re.sub(r"(?<=//).*(?=@)", HIDDEN, shown["proxy"])
    if shown.get("body"):
        shown["body"] = _hidden(shown["body"])
    if shown.get("targets"):
        shown["targets"] = [hide_secrets(target) for target in shown["targets"]]
    return shown


def _hidden(value: str) -> str:
    return value if _ONLY_A_PLACEHOLDER.fullmatch(value) else HIDDEN
