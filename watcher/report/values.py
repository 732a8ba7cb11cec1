"""The history of values as text and as CSV."""

import csv
import io
from collections.abc import Iterable

from watcher.records import value_text
from watcher.records.facts import Fact
from watcher.records.values import ValueRow
from watcher.report.records import csv_cell


def shown_value(row: ValueRow) -> str:
    if row.value is None:
        return f"{row.name} no longer given"
    return value_text(Fact(row.product, row.name, row.value, row.unit))


def values_csv(rows: Iterable[ValueRow]) -> str:
    """Numbers are bare, so that a spreadsheet can add them up. Text is quoted, and never runs."""
    output = io.StringIO()
    output.write("at,url,product,name,value,unit\n")
    csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
        [
            cell if isinstance(cell, int | float) else csv_cell(cell)
            for cell in (row.at, row.url, row.product, row.name, row.value, row.unit)
        ]
        for row in rows
    )
    return output.getvalue()
