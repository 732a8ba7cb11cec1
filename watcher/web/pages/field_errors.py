"""Finds the form field that caused an error, and puts the form's labels in the message."""

import re
from collections.abc import Callable
from dataclasses import replace

from watcher.errors import SettingError, UsageError
from watcher.web.pages.forms import Draft

# What the user typed is in quotes, and stays as it is.
_KEY = re.compile(
    r"(?<!\w)'.*?'(?!\w)"
    r"|(?:[Tt]he )?(?P<table>\w+\[\d+\]\.)?(?<![\w/-])(?P<key>[a-z_]+)\b(?:\[\d+\])?(?![/-])"
)


def located(draft: Draft, error: UsageError, check: Callable[[Draft], object]) -> UsageError:
    """Apply the edits one by one, until the same error is raised.

    This finds a field for any check, even one that involves two settings.
    """
    if isinstance(error, SettingError) or draft.clashes:
        return error
    message, values = _with_labels(str(error), draft), dict(draft.shown)
    for field in draft.fields:
        if field.differs(draft.values[field.name], values[field.name]):
            values[field.name] = draft.values[field.name]
            try:
                check(replace(draft, values=values))
            except UsageError as found:
                if _with_labels(str(found), draft) == message:
                    return SettingError(message, field.name)
    return UsageError(message)


def _with_labels(message: str, draft: Draft) -> str:
    labels = {field.name: field.label for field in draft.fields}

    def label(found: re.Match[str]) -> str:
        key = found["key"] or ""
        # Keys such as "delay" and "selector" are ordinary words too.
        is_key = "_" in key or key == "url" or found["table"] or found.start("key") == 0
        return f"“{labels[key]}”" if is_key and key in labels else found[0]

    return _KEY.sub(label, message)
