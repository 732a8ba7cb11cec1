"""One row in the history of a price, of stock or of a number."""

from dataclasses import dataclass

from watcher.records.changes import Record
from watcher.records.facts import FactName


@dataclass(frozen=True, slots=True)
class ValueRow(Record):
    """A price, an availability or a target's number, as it was from `at` on."""

    at: str
    url: str
    product: str
    name: FactName
    value: float | str | None
    """None when the page no longer gave it, or was removed."""
    unit: str | None
