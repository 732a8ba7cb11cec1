"""The pages of a watch as CSV."""

import csv
import io
from collections.abc import Iterable
from dataclasses import fields

from watcher.records import PageRow
from watcher.report.safety import printable

_FORMULA_OPENINGS = tuple("=+-@＝＋－＠")


def pages_csv(rows: Iterable[PageRow]) -> str:
    """A header and a row for each page. A cell that a spreadsheet would run gets a `'` first."""
    columns = [field.name for field in fields(PageRow)]
    output = io.StringIO()
    # Every cell is quoted, so a spreadsheet that splits at ";" finds no formula inside one.
    writer = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL)
    output.write(",".join(columns) + "\n")
    writer.writerows([csv_cell(getattr(row, column)) for column in columns] for row in rows)
    return output.getvalue()


def csv_cell(value: str | None) -> str:
    text = printable(value or "").strip()
    return f"'{text}" if text.startswith(_FORMULA_OPENINGS) else text
