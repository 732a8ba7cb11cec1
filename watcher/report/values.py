"""The history of values as text and as CSV."""

from collections.abc import Iterable
from operator import attrgetter

from watcher.records import value_text
from watcher.records.facts import Fact
from watcher.records.values import ValueRow
from watcher.report.records import csv_cell, csv_text


def shown_value(row: ValueRow) -> str:
    if row.value is None:
        return f"{row.name} no longer given"
    return value_text(Fact(row.product, row.name, row.value, row.unit))


def values_csv(rows: Iterable[ValueRow]) -> str:
    """Numbers are not quoted, so that a spreadsheet can add them up."""
    columns = ("at", "url", "product", "name", "value", "unit")
    cells = (attrgetter(*columns)(row) for row in rows)
    safe = ([x if isinstance(x, int | float) else csv_cell(x) for x in row] for row in cells)
    return csv_text(columns, safe)
