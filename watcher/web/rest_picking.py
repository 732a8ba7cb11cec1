"""A target's `text` in the REST API: a value as its page shows it, in place of a selector."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from watcher.api.picking import ValuePicker, with_selectors
from watcher.content.picking.choices import Choice
from watcher.errors import UsageError
from watcher.web.context import server


def resolved(given: Mapping[str, Any], watch_id: str | None = None) -> Mapping[str, Any]:
    check = server().check_new if watch_id is None else partial(server().check_edit, watch_id)
    return with_selectors(given, check, db=server().db)[0]


def choices(target: dict[str, Any]) -> list[Choice]:
    if not isinstance(text := target.pop("text", None), str):
        raise UsageError('There is no text; send {"url": "...", "text": "£49.99"}.')
    return ValuePicker(*server().check_new({"targets": [target]})).by_text(text)
