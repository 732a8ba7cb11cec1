"""Settings that may hold secrets, and how they are shown."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "(hidden)"

PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_HARMLESS_HEADERS = frozenset(("accept", "accept-language", "content-type", "user-agent"))
_ONLY_PLACEHOLDERS = re.compile(rf"(\w+ )?{PLACEHOLDER.pattern}")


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
    return shown


def _hidden(value: str) -> str:
    return value if _ONLY_PLACEHOLDERS.fullmatch(value) else HIDDEN
