"""`when` as people type it: a line for each table, such as "below 200 and back in stock"."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from watcher.config.conditions import amount_text
from watcher.config.parse import bare_key
from watcher.errors import UsageError

_KEY = r"(below|above|drops[ _]by|rises[ _]by|contains|lacks|back[ _]in[ _]stock)\b"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_PART = re.compile(
    rf"{_KEY}([ :=]*{_QUOTED}|.*?)(?:(?:,? and |, ?)(?={_KEY})|( or )(?={_KEY})|$)", re.I
)


def conditions_text(tables: Iterable[Mapping[str, Any]]) -> str:
    return "\n".join(" and ".join(_said(*each) for each in table.items()) for table in tables)


def _said(key: str, value: Any) -> str:
    name = key.replace("_", " ")
    if isinstance(value, list):
        return " and ".join(f"{name} {json.dumps(word, ensure_ascii=False)}" for word in value)
    return name if value is True else f"{name} {amount_text(value)}"


def typed_conditions(text: str) -> str | list[dict[str, Any]]:
    """JSON, as the manual has it, is passed on as it is."""
    if text.lstrip().startswith(("{", "[")):
        return text
    tables: list[dict[str, Any]] = []
    for line in text.splitlines():
        rest, is_new = " ".join(line.split()), True
        while rest:
            if not (part := _PART.match(rest)):
                raise UsageError(
                    f"{rest[:40]!r} is no condition; write one like below 200 or back in stock."
                )
            tables += [{}] * is_new
            _add(tables[-1], part[1], part[2].lstrip(" :="))
            rest, is_new = rest[part.end() :], bool(part[4])
    return tables


def _add(table: dict[str, Any], name: str, value: str) -> None:
    key = bare_key(name)
    if not value and key != "backinstock":
        raise UsageError(f'{name!r} needs a value, as in below 200 or contains "sale".')
    if re.fullmatch(_QUOTED, value):
        with suppress(ValueError):
            value = json.loads(value)
    else:
        value = value.strip("“”„'")
    if key in ("contains", "lacks"):
        table.setdefault(key, []).append(value)
    elif table.setdefault(key, value or "true") != (value or "true"):
        raise UsageError(f"{name!r} is twice in one line; give each a line of its own.")
