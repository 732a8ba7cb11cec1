"""A JSONPath for each value of a document. A record is known by its name, not by its position."""

import json
import re
from collections.abc import Iterator

from watcher.config.redaction import Redactor
from watcher.content.documents.json_text import canonical_json

_NAMING_KEYS = ("sku", "slug", "code", "key", "name", "title", "label", "symbol", "id")


def json_values(value: object, redactor: Redactor, path: str = "$") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, member in value.items():
            step = f".{key}" if re.fullmatch(r"[A-Za-z_]\w*", key, re.A) else f"[{json.dumps(key)}]"
            yield from json_values(member, redactor, path + step)
    elif isinstance(value, list):
        key = next((key for key in _NAMING_KEYS if _names_each(value, key)), None)
        for index, item in enumerate(value):
            if key is None or redactor.shows_in(str(item[key])):
                yield from json_values(item, redactor, f"{path}[{index}]")
                continue
            others = dict(item)
            name = others.pop(key)
            # A selector must not depend on the value that it finds.
            yield from json_values(name, redactor, f"{path}[{index}].{key}")
            yield from json_values(
                others, redactor, f"{path}[?@.{key} == {canonical_json(name, indent=None)}]"
            )
    else:
        yield path, value if isinstance(value, str) else canonical_json(value, indent=None)


def _names_each(items: list[object], key: str) -> bool:
    names = [item.get(key) if isinstance(item, dict) else None for item in items]
    return all(isinstance(name, str | int) for name in names) and len(set(names)) == len(names)
