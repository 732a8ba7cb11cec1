"""Form fields: a setting as the text that is shown, and what was typed as an edit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from werkzeug.datastructures import MultiDict

from watcher.errors import UsageError
from watcher.web.pages.requests import lines

Kind = Literal[
    "text", "number", "code", "words", "long", "lines", "headers", "switch", "choice", "ticks"
]


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    kind: Kind = "text"
    choices: tuple[tuple[str, str], ...] = ()
    placeholder: str = ""

    def text(self, value: Any) -> str:
        if self.kind in ("lines", "ticks"):
            return "\n".join(value or ())
        if self.kind == "words":
            return ", ".join(value or ())
        if self.kind == "headers":
            return "\n".join(f"{name}: {text}" for name, text in (value or {}).items())
        if self.kind == "switch":
            return "true" if value else ""
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return "" if value is None else str(value)

    def value(self, text: str) -> Any:
        if self.kind in ("lines", "ticks"):
            return lines(text)
        if self.kind == "words":
            return [word.strip() for word in lines(text.replace(",", "\n"))]
        if self.kind == "headers":
            return dict(map(_header, lines(text)))
        return bool(text) if self.kind == "switch" else text or None

    def typed(self, form: MultiDict[str, str], shown: str) -> str:
        """A browser sends nothing for a box that is not ticked."""
        if self.kind in ("switch", "ticks"):
            return "\n".join(form.getlist(self.name))
        return form.get(self.name, shown).replace("\r\n", "\n")

    def differs(self, first: str, second: str) -> bool:
        """Apart from what a browser does to a text that nobody touched."""
        if self.kind == "ticks":
            return set(lines(first)) != set(lines(second))
        if self.kind in ("lines", "headers"):
            return lines(first) != lines(second)
        if self.kind == "long":
            return first.splitlines() != second.splitlines()
        return "".join(first.splitlines()) != "".join(second.splitlines())


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise UsageError("A header has no colon; write each like Accept-Language: en.")
    return name.strip(), value.strip()


def texts(fields: Iterable[Field], values: Mapping[str, Any]) -> dict[str, str]:
    return {field.name: field.text(values.get(field.name)) for field in fields}
