"""A target's `text` in the REST API: a value as its page shows it, in place of a selector."""

from collections.abc import Mapping
from typing import Any

from watcher.api.permissions import check_edit, check_new
from watcher.api.picking import ValuePicker, with_selectors
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.content.picking.choices import Choice
from watcher.errors import UsageError
from watcher.web.context import server


def resolved(given: Mapping[str, Any], watch_id: str | None = None) -> Mapping[str, Any]:
    def check(edits: Mapping[str, Any]) -> tuple[Settings, Trust]:
        if watch_id is None:
            return check_new(edits, server().allow_private)
        return check_edit(watch_id, edits, allow_private=server().allow_private, db=server().db)

    return with_selectors(given, check, db=server().db)[0]


def choices(target: dict[str, Any]) -> list[Choice]:
    if not isinstance(text := target.pop("text", None), str):
        raise UsageError('There is no text; send {"url": "...", "text": "£49.99"}.')
    return ValuePicker(*check_new({"targets": [target]}, server().allow_private)).by_text(text)
