"""Reading the tables in another monitor's file."""

from __future__ import annotations

from collections.abc import Mapping

from watcher.config.parse import FALSE_WORDS, TRUE_WORDS, bare_key
from watcher.errors import UsageError


def as_text(value: object, name: str) -> str:
    if isinstance(value, Mapping | list | set | tuple | bytes):
        raise UsageError(f"{name} must be text; put it in quotes.")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


class Fields:
    """A table from another monitor's file, which remembers the keys that were read.

    Keys are matched however they are spelt. Errors name a key, never its value.
    """

    def __init__(self, table: object, name: str) -> None:
        if not isinstance(table, Mapping | None):
            raise UsageError(f"{name} must be a table of names and values.")
        self._entries: dict[str, tuple[str, object]] = {}
        self._read: set[str] = set()
        for key, value in (table or {}).items():
            if self._entries.setdefault(bare_key(key), (str(key), value))[1] != value:
                raise UsageError(f"{key} is given twice; keep one.")

    def get(self, *names: str) -> object:
        """The value of the first of the names that has one."""
        keys = [bare_key(name) for name in names]
        self._read.update(keys)
        values = (self._entries[key][1] for key in keys if key in self._entries)
        return next((value for value in values if value not in (None, "")), None)

    def text(self, *names: str) -> str:
        return as_text(self.get(*names), names[0]).strip()

    def flag(self, name: str, default: bool = False) -> bool:
        word = self.text(name).lower()
        if word and word not in TRUE_WORDS + FALSE_WORDS:
            raise UsageError(f"{name} must be true or false.")
        return word in TRUE_WORDS if word else default

    def items(self, *names: str) -> list[object]:
        value = self.get(*names)
        return value if isinstance(value, list) else [] if value is None else [value]

    def lines(self, *names: str) -> list[str]:
        texts = (as_text(item, names[0]) for item in self.items(*names))
        return [line.strip() for text in texts for line in text.split("\n") if line.strip()]

    def table(self, name: str) -> Fields:
        return Fields(self.get(name) or None, name)

    def entries(self, name: str) -> dict[str, object]:
        """A table whose keys are data, and so keep their spelling."""
        value = self.get(name) or {}
        if not isinstance(value, Mapping):
            raise UsageError(f"{name} must be a table of names and values.")
        return {str(key).strip(): item for key, item in value.items()}

    def pairs(self, name: str) -> dict[str, str]:
        return {key: as_text(item, name).strip() for key, item in self.entries(name).items()}

    def unread(self) -> list[str]:
        """The keys that say something and were never asked for."""
        return [
            name
            for key, (name, value) in self._entries.items()
            if key not in self._read and value and str(value).lower() not in FALSE_WORDS
        ]
