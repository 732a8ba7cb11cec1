"""Forms: their fields, and their edits merged with whatever was saved while they were open.

Each form sends back the texts that it first showed, in the hidden field `shown`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from flask import request
from werkzeug.datastructures import MultiDict
from werkzeug.wrappers import Response

from watcher.config.condition_text import conditions_text, typed_conditions
from watcher.config.schedule import typed_schedule
from watcher.errors import UsageError
from watcher.report.safety import one_line
from watcher.web.pages.requests import DAMAGED_FORM, lines, show
from watcher.web.pages.steps import steps_text, typed_steps

Kind = Literal[
    "text", "number", "code", "password", "schedule", "words", "long", "lines", "headers",
    "switch", "choice", "ticks", "conditions", "steps",
]  # fmt: skip


@dataclass(frozen=True)
class Field:
    """Turns a setting into the text that is shown, and what was typed into an edit."""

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
        if self.kind == "conditions":
            return conditions_text(value or ())
        if self.kind == "steps":
            return steps_text(value or ())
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
        if self.kind == "conditions":
            return typed_conditions(text)
        if self.kind == "steps":
            return typed_steps(text)
        if self.kind == "schedule" and text.strip():
            return typed_schedule(text)
        return bool(text) if self.kind == "switch" else text or None

    def typed(self, form: MultiDict[str, str], shown: str) -> str:
        """A browser sends nothing for a box that is not ticked."""
        if self.kind in ("switch", "ticks"):
            return "\n".join(form.getlist(self.name))
        return form.get(self.name, shown).replace("\r\n", "\n")

    def differs(self, first: str, second: str) -> bool:
        """Ignores the changes that a browser makes by itself, such as to line endings."""
        if self.kind == "ticks":
            return set(lines(first)) != set(lines(second))
        if self.kind in ("lines", "headers", "conditions", "steps"):
            return lines(first) != lines(second)
        if self.kind == "long":
            return first.splitlines() != second.splitlines()
        return "".join(first.splitlines()) != "".join(second.splitlines())


WHEN = Field(
    "when",
    "Notify only when",
    'Such as below 200, above 5, drops by 10%, rises by 2, back in stock, contains "sale" or '
    'lacks "sold out". Put “and” between those that must hold together. Any one line is enough.',
    "conditions",
)

STEPS_HINT = (
    "Done in the browser first, one a line: “fill #postcode = LS1”, “select #size = Large”, "
    "“click #search”, “press Enter”, “scroll bottom” or “wait for #results”. To repeat: "
    "“click .more, up to 20 times”. (hidden) keeps what is filled in."
)


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise UsageError("A header has no colon; write each like Accept-Language: en.")
    return name.strip(), value.strip()


def texts(fields: Iterable[Field], values: Mapping[str, Any]) -> dict[str, str]:
    return {field.name: field.text(values.get(field.name)) for field in fields}


@dataclass(frozen=True)
class Draft:
    fields: Sequence[Field]
    shown: Mapping[str, str]
    """The texts that the edits start from."""
    values: Mapping[str, str]
    clashes: Sequence[Field] = ()

    def edits(self) -> dict[str, Any]:
        """Only the altered fields, since a form cannot express every value that a file can."""
        if self.clashes:
            raise UsageError(self._clash_message())
        return {
            field.name: field.value(self.values[field.name])
            for field in self.fields
            if field.differs(self.values[field.name], self.shown[field.name])
        }

    def merged(self, saved: Mapping[str, str]) -> Draft:
        """The same edits, starting from what is saved now."""
        values, clashes = dict(saved), []
        for field in self.fields:
            shown, typed, now = (each[field.name] for each in (self.shown, self.values, saved))
            if field.differs(typed, shown) and field.differs(typed, now):
                values[field.name], is_clash = _merge(field, shown, typed, now)
                if is_clash:
                    clashes.append(field)
        return Draft(self.fields, saved, values, clashes)

    def refused(self, template: str, error: UsageError, **values: Any) -> Response:
        """The form again, with what was typed. Saving it a second time settles a clash."""
        if self.clashes:
            return show(template, 409, draft=self, error=self._clash_message(), **values)
        return show(template, draft=self, error=error, **values)

    def _clash_message(self) -> str:
        changed = " ".join(
            f"“{field.label}” was changed to “{_described(field, self.shown[field.name])}”."
            for field in self.clashes
        )
        return (
            f"Nothing was saved, because another edit came first. {changed} "
            "What you typed is below; check it, and save again to keep it."
        )


def unedited(fields: Sequence[Field], saved: Mapping[str, str]) -> Draft:
    return Draft(fields, saved, saved)


def submitted(fields: Sequence[Field], saved: Mapping[str, str]) -> Draft:
    """The request's form. For a field that is missing from `shown`, `saved` is used."""
    try:
        sent = msgspec.json.decode(request.form.get("shown", "{}"), type=dict[str, str])
    except msgspec.DecodeError as error:
        raise UsageError(DAMAGED_FORM) from error
    shown = {field.name: sent.get(field.name, saved[field.name]) for field in fields}
    typed = {field.name: field.typed(request.form, shown[field.name]) for field in fields}
    return Draft(fields, shown, typed)


def submitted_as_new(fields: Sequence[Field], blank: Mapping[str, str]) -> Draft:
    """The request's form, in which everything that differs from `blank` counts as an edit."""
    return Draft(fields, blank, submitted(fields, blank).values)


def _described(field: Field, text: str) -> str:
    return dict(field.choices).get(text) or one_line(", ".join(lines(text)), 300)


def _merge(field: Field, shown: str, typed: str, now: str) -> tuple[str, bool]:
    """The merged text, and whether the two edits clash. In a clash the typed text is kept."""
    if not field.differs(now, shown):
        return typed, False
    if field.kind not in ("lines", "headers", "ticks"):
        return typed, True
    old, ours, theirs = (_entries(field, text) for text in (shown, typed, now))
    altered = [key for key in old | ours if old.get(key) != ours.get(key)]
    merged = (theirs | {key: ours.get(key) for key in altered}).values()
    is_clash = any(theirs.get(key) not in (old.get(key), ours.get(key)) for key in altered)
    if field.kind == "lines":
        # An edited line is one that is gone and one that is new.
        both_took_out = old.keys() - ours.keys() - theirs.keys()
        is_clash = bool(both_took_out) and ours.keys() - old.keys() != theirs.keys() - old.keys()
    return "\n".join(filter(None, merged)), is_clash


def _entries(field: Field, text: str) -> dict[str, str]:
    """A header is known by its name, and any other line by its text."""
    if field.kind == "headers":
        return {line.partition(":")[0].strip().lower(): line for line in lines(text)}
    return {line: line for line in lines(text)}
