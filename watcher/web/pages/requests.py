"""Helpers that read a page's request and build its response."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from flask import redirect, render_template, request, url_for
from werkzeug.routing import IntegerConverter
from werkzeug.wrappers import Response

from watcher.errors import UsageError

ChoiceT = TypeVar("ChoiceT", bound=StrEnum)

DAMAGED_FORM = "The form is damaged; open its page again."


@dataclass(frozen=True)
class Paginated:
    items: Sequence[Any]
    has_more: bool


def paginated(found: Sequence[object], size: int) -> Paginated:
    """`found` holds more than `size` items if there is a next page."""
    return Paginated(found[:size], len(found) > size)


class NumberConverter(IntegerConverter):
    """A whole number that the store can hold."""

    regex = r"[0-9]{1,15}"


def number(name: str) -> int | None:
    text = request.args.get(name, "")
    if text and not re.fullmatch(NumberConverter.regex, text):
        raise UsageError(f"{name} must be a whole number; check the address.")
    return int(text) if text else None


def offset(size: int) -> int:
    return max((number("page") or 1) - 1, 0) * size


def choice(name: str, choices: type[ChoiceT]) -> ChoiceT | None:
    text = request.values.get(name)
    if text and text not in list(choices):
        raise UsageError(f"{name} must be one of {', '.join(choices)}.")
    return choices(text) if text else None


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def show(template: str, status: int | None = None, /, **values: Any) -> Response:
    """Render a page. If there is an `error`, the status is 400 unless another is given."""
    status = status or (400 if values.get("error") else 200)
    return Response(render_template(template, **values), status, mimetype="text/html")


def go_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), 303)
