"""Records as JSON or CSV. JSON comes in pieces, so that 50,000 changes are never one string."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace

import msgspec

from watcher.records import Change, ChangeEvent, PageRow, Summary
from watcher.report.safety import encodable, printable

# JSON allows these raw, but a terminal obeys them and some readers split lines at them.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
_FORMULA_OPENINGS = tuple("=+-@＝＋－＠")


def json_text(value: object, indent: int | None = None) -> str:
    # The hook is for the changes of a very large run, which are a sequence but no list.
    text = json.dumps(msgspec.to_builtins(value, enc_hook=list), ensure_ascii=False, indent=indent)
    if text.isascii() and "\x7f" not in text:
        return text
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", encodable(text))


def json_array(records: Iterable[object]) -> Iterator[str]:
    """An array with a record on each line."""
    yield "["
    separator = "\n"
    for record in records:
        yield separator + json_text(record)
        separator = ",\n"
    yield "]\n" if separator == "\n" else "\n]\n"


def json_lines(records: Iterable[object]) -> Iterator[str]:
    return (json_text(record) + "\n" for record in records)


def summary_json(summary: Summary) -> Iterator[str]:
    members = msgspec.to_builtins(replace(summary, changes=[]))
    del members["changes"]
    yield json_text(members).removesuffix("}") + ', "changes": '
    yield from json_array(summary.changes)
    yield "}\n"


def events_of(changes: Iterable[Change]) -> Iterator[ChangeEvent]:
    return (change.event for change in changes if change.event)


def pages_csv(rows: Iterable[PageRow]) -> str:
    """A header and a row for each page. A cell that a spreadsheet would run gets a `'` first."""
    columns = [field.name for field in fields(PageRow)]
    return csv_text(columns, ([csv_cell(getattr(row, name)) for name in columns] for row in rows))


def csv_text(columns: Iterable[str], rows: Iterable[Iterable[object]], line_end: str = "\n") -> str:
    """Text is quoted, so a spreadsheet that splits at ";" finds no formula inside a cell."""
    output = io.StringIO()
    output.write(",".join(columns) + line_end)
    csv.writer(output, lineterminator=line_end, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return output.getvalue()


def csv_cell(value: str | None) -> str:
    text = printable(value or "").strip()
    return f"'{text}" if text.startswith(_FORMULA_OPENINGS) else text
