"""Lists in an Excel workbook.

openpyxl reads links and merged cells only by making a cell for each place in their ranges, and one
range can hold billions. So it streams the values, and those two are read from the sheet's XML.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lxml import etree
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.packaging.relationship import get_dependents
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.xml.constants import REL_NS

from watcher.errors import UsageError
from watcher.importing.job import ADDRESS, ImportedJob
from watcher.importing.rows import COLUMNS, Row
from watcher.importing.tables import MAX_COLUMNS, Cell, Table, find_header, read_table, tidy

MAX_CELL_LENGTH = 32_767
MAX_CHARACTERS = 10_000_000
"""In all the cells. One stored text may fill any number of them."""

_ROW_COST = 7  # The million empty rows of one whole sheet still fit.
_HYPERLINK = re.compile(r'\s*HYPERLINK\(\s*"((?:[^"]|"")*)"\s*[,;)]', re.I)


def read_workbook(parts: Mapping[str, bytes]) -> Iterator[ImportedJob]:
    """`parts` are the XML files of the zip, whose size has been checked."""
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = _Sheets(parts).read()
    except UsageError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file.
        raise UsageError(
            "The file is not a workbook that can be read; save it again as .xlsx or CSV."
        ) from None
    headers = {name: find_header(table) for name, table, is_hidden in sheets if not is_hidden}
    for name, table, is_hidden in sheets:
        if not any(ADDRESS.match(cell.address) for row in table.values() for cell in row):
            continue
        place, header = f"sheet {name!r}", headers.get(name)
        jobs: Iterator[ImportedJob] = iter(())
        # Beside a sheet with a header, one without is likely to hold notes.
        if not is_hidden and (header or not any(headers.values())):
            row_word = f"{place}, row" if len(sheets) > 1 else "row"
            jobs = read_table(table, header.number if header else None, row_word)
        why = "it is hidden; show it" if is_hidden else "it has no url column; name one url"
        yield next(jobs, ImportedJob(place, not_carried=[f"{place}: {why} to import it."]))
        yield from jobs


class _Sheets:
    def __init__(self, parts: Mapping[str, bytes]) -> None:
        self._parts = parts
        self._room = MAX_CHARACTERS
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, data)
        self._reader = ExcelReader(packed, read_only=True, data_only=True, keep_links=False)

    def read(self) -> list[tuple[str, Table, bool]]:
        """Each sheet's name, its rows and whether it is hidden."""
        self._reader.read()
        paths = {sheet.name: part.target for sheet, part in self._reader.parser.find_sheets()}
        sheets: list[tuple[str, Table, bool]] = []
        for sheet in self._reader.wb.worksheets:
            self._spend(len(self._parts[paths[sheet.title]]) // 4)
            table = self._values(sheet)
            self._add_links_and_merges(table, paths[sheet.title])
            sheets.append((sheet.title, table, sheet.sheet_state != "visible"))
        return sheets

    def _spend(self, characters: int) -> None:
        self._room -= characters + 1
        if self._room < 0:
            raise UsageError("The workbook is too large; copy the list into a new one.")

    def _values(self, sheet: Any) -> dict[int, list[Cell]]:
        # Some programs declare a wrong size.
        sheet.reset_dimensions()
        table = {}
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            self._spend(_ROW_COST + len(values))
            if values:
                texts = ["" if value is None else str(value) for value in values[:MAX_COLUMNS]]
                self._spend(sum(map(len, texts)))
                table[number] = [Cell(tidy(text)) for text in texts]
        return table

    def _add_links_and_merges(self, table: dict[int, list[Cell]], path: str) -> None:
        folder, _, name = path.rpartition("/")
        targets, rels = {}, f"{folder}/_rels/{name}.rels"
        if rels in self._parts:
            targets = {r.id: r.Target for r in get_dependents(self._reader.archive, rels)}
        root = etree.fromstring(self._parts[path], etree.XMLParser(resolve_entities=False))
        links = [
            (cell.get("r"), found[1].replace('""', '"'))
            for cell in root.iterfind(".//{*}c[{*}f]")
            if (found := _HYPERLINK.match(cell.findtext("{*}f") or ""))
        ]
        for each in root.iterfind(".//{*}hyperlink"):
            # Excel keeps what follows a # apart.
            fragment = f"#{each.get('location')}" if each.get("location") else ""
            links.append((each.get("ref"), targets.get(each.get(f"{{{REL_NS}}}id"), "") + fragment))
        for cells, link in links:
            if link.lower().startswith(("http://", "https://")):
                for row, index in self._column(table, cells):
                    self._spend(len(link))
                    row[index] = replace(row[index], link=link)
        # A name that is merged down several rows belongs to each.
        for each in root.iterfind(".//{*}mergeCell"):
            first = None
            for row, index in self._column(table, each.get("ref")):
                row[index] = first = first or row[index]
                self._spend(len(first.text) + len(first.link))

    def _column(
        self, table: dict[int, list[Cell]], cells: str | None
    ) -> Iterator[tuple[list[Cell], int]]:
        """The places in the first column of a range such as A2:B9, in rows that exist."""
        column, top, _, bottom = range_boundaries(cells or "A1")
        if column and top and bottom and column <= MAX_COLUMNS:
            numbers = range(top, min(bottom, next(reversed(table), 0)) + 1)
            self._spend(len(numbers))
            for row in filter(None, map(table.get, numbers)):
                row += [Cell()] * (column - len(row))
                yield row, column - 1


def write_workbook(rows: Sequence[Row]) -> bytes:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Watches", "A2"
    for index, column in enumerate(COLUMNS, 1):
        texts = [column, *(row[column] for row in rows)]
        width = max(map(len, texts))
        if width > MAX_CELL_LENGTH:
            raise UsageError(f"A watch's {column} would not fit in a cell; export as CSV.")
        sheet.column_dimensions[get_column_letter(index)].width = min(width + 3, 60)
        for number, text in enumerate(texts, 1):
            cell = sheet.cell(number, index, ILLEGAL_CHARACTERS_RE.sub("", text))
            # Text now, and after someone edits the cell: never a formula, a number or a date.
            cell.data_type, cell.number_format = "s", "@"
        sheet.cell(1, index).font = Font(bold=True)
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()
