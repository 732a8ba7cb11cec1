"""The watches as a list that can be imported again."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from watcher.api.output_files import new_file
from watcher.config.parse import settings_to_dict
from watcher.config.shown_settings import hide_secrets
from watcher.config.tags import parse_tags
from watcher.errors import NotFoundError
from watcher.importing.opml import write_opml
from watcher.importing.rows import COLUMNS, Row, row_of
from watcher.report.records import csv_cell, csv_text
from watcher.store import watches
from watcher.store.database import Store, StorePath

# A spreadsheet would turn 007 into 7, and 1-2 into a date.
_NEEDS_APOSTROPHE = re.compile(r"'.*|\d[\d.,:/%eE -]*", re.S)


class ListFormat(StrEnum):
    XLSX = "xlsx"
    CSV = "csv"
    OPML = "opml"


def list_rows(
    watch_id: str | None = None, tags: Sequence[str] = (), *, db: StorePath = None
) -> list[Row]:
    """A row for each watch, or for those with any of the tags. It holds no secrets."""
    tags = parse_tags(tags)
    with Store(db) as store:
        found = [watches.get(store, watch_id)] if watch_id else watches.with_tags(store, tags)
    if tags and not found:
        raise NotFoundError(f"No watch has the tag {' or '.join(map(repr, tags))}; check it.")
    return [row_of(hide_secrets(settings_to_dict(w.settings)) | {"id": w.id}) for w in found]


def list_bytes(rows: Sequence[Row], fmt: ListFormat) -> bytes:
    if fmt is ListFormat.XLSX:
        # openpyxl is slow to import.
        from watcher.importing.xlsx import write_workbook

        return write_workbook(rows)
    return write_opml(rows) if fmt is ListFormat.OPML else _csv(rows)


def write_list(
    rows: Sequence[Row], fmt: ListFormat, output: Path, *, force: bool, db: StorePath = None
) -> None:
    with Store(db) as store, new_file(output, store, force=force) as draft:
        draft.write_bytes(list_bytes(rows, fmt))


def _csv(rows: Sequence[Row]) -> bytes:
    def cell(text: str) -> str:
        return f"'{text}" if _NEEDS_APOSTROPHE.fullmatch(text) else csv_cell(text)

    cells = ([cell(row[column]) for column in COLUMNS] for row in rows)
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    return csv_text(COLUMNS, cells, "\r\n").encode("utf-8-sig")
