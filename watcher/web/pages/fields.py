"""Form fields: a setting as the text that is shown, and what was typed as an edit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from watcher.errors import UsageError
from watcher.web.pages.requests import lines


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    kind: Literal["text", "number", "code", "long", "lines", "headers", "switch", "choice"] = "text"
    choices: tuple[tuple[str, str], ...] = ()
    placeholder: str = ""

    def text(self, value: Any) -> str:
        if self.kind == "lines":
            return "\n".join(value or ())
        if self.kind == "headers":
            return "\n".join(f"{name}: {text}" for name, text in (value or {}).items())
        if self.kind == "switch":
            return "true" if value else ""
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return "" if value is None else str(value)

    def value(self, text: str) -> Any:
        if self.kind == "lines":
            return lines(text)
        if self.kind == "headers":
            return dict(map(_header, lines(text)))
        return bool(text) if self.kind == "switch" else text or None


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise UsageError("A header has no colon; write each like Accept-Language: en.")
    return name.strip(), value.strip()


def texts(fields: Iterable[Field], values: Mapping[str, Any]) -> dict[str, str]:
    return {field.name: field.text(values.get(field.name)) for field in fields}


def edits(
    fields: Iterable[Field], shown: Mapping[str, str], form: Mapping[str, str]
) -> dict[str, Any]:
    """Only what was altered, since a field cannot spell every value that a file can."""
    found = {}
    for field in fields:
        # A browser sends nothing for a switch that is off.
        typed = form.get(field.name, "" if field.kind == "switch" else shown[field.name])
        if (typed := typed.replace("\r\n", "\n")) != shown[field.name]:
            found[field.name] = field.value(typed)
    return found
