"""A CSV file with a `url` column, as a spreadsheet saves it."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from watcher.config.coerce import bare_key
from watcher.errors import UsageError
from watcher.importing.job import ImportedJob, read_job
from watcher.importing.url_list import ADDRESS, INVISIBLE, URL_HEADINGS

MAX_TITLE_LINES = 100

_DELIMITERS = ",;\t|"
_NAME_HEADINGS = ("name", "title")


@dataclass(frozen=True)
class CsvHeader:
    line: int
    delimiter: str
    headings: list[str]

    def column(self, names: tuple[str, ...]) -> int | None:
        """The column with the first of the names that is there."""
        keys = [bare_key(heading) for heading in self.headings]
        name = next((name for name in names if name in keys), None)
        if name is None:
            return None
        if keys.count(name) > 1:
            raise UsageError(f"Line {self.line} names two columns {name!r}; rename one of them.")
        return keys.index(name)


def find_header(text: str) -> CsvHeader | None:
    """The row that names the columns. Titles and empty rows may come before it, but no URL."""
    for number, line in enumerate(text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES], 1):
        if line.lstrip().lower().startswith(("http://", "https://")):
            break
        for delimiter in _DELIMITERS:
            start = line[: csv.field_size_limit()]
            cells = _tidy(next(csv.reader([start], delimiter=delimiter, skipinitialspace=True)))
            header = CsvHeader(number, delimiter, cells)
            if len(cells) > 1 and header.column(URL_HEADINGS) is not None:
                return header
    return None


def read_rows(text: str, header: CsvHeader) -> Iterator[ImportedJob]:
    # A strict reader refuses spaces after a closing quote.
    body = "\n".join(line.rstrip(" ") for line in text.split("\n")[header.line :])
    rows = csv.reader(
        io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True
    )
    number = header.line + 1
    try:
        for cells in map(_tidy, rows):
            if any(cells) and cells != header.headings and not _is_comment(cells):
                yield read_job(f"line {number}", partial(_fill, header, cells))
            number = header.line + rows.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"The row at line {number} is not valid CSV ({error}); check its quotes."
        ) from None


def _tidy(cells: list[str]) -> list[str]:
    return [INVISIBLE.sub("", cell).strip() for cell in cells]


def _is_comment(cells: list[str]) -> bool:
    """A name such as "#1 supplier" starts no comment."""
    return cells[0].startswith("#") and not any(map(ADDRESS.match, cells[1:]))


def _fill(header: CsvHeader, cells: list[str], job: ImportedJob) -> None:
    if any(cells[len(header.headings) :]):
        raise UsageError(
            "it has more cells than there are columns; "
            f"put quotes around a cell that holds {header.delimiter!r}."
        )
    row: dict[int | None, str] = dict(enumerate(cells))
    address = row.pop(header.column(URL_HEADINGS), "")
    if address and not ADDRESS.match(address):
        raise UsageError("its url is not a web address; give one like https://example.edu/.")
    if any(map(ADDRESS.match, address.split()[1:])):
        raise UsageError("its url cell holds more than one address; give each a row.")
    job.locate(address)
    job.name = row.pop(header.column(_NAME_HEADINGS), "")
    for index, heading in enumerate(header.headings):
        if row.get(index):
            job.leave(f"column {heading or index + 1!r}", "only url and name are read")
