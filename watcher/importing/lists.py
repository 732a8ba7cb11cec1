"""Lists as text: an address on each line, or a CSV file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from watcher.errors import UsageError
from watcher.importing.job import ADDRESS, COMMAND, ImportedJob, read_job
from watcher.importing.rows import fill_from_row
from watcher.importing.tables import (
    MAX_COLUMNS,
    MAX_TITLE_ROWS,
    Cell,
    Table,
    find_header,
    is_url_heading,
    read_table,
    tidy,
)

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_QUOTED = re.compile(r"""["'“‘<]\s*([^"'”’>]*?)\s*["'”’>](.*)""")
_SEPARATORS = ",; \t"
_SECOND_CELL = re.compile(r'[^\s,;|]+[,;|](?:"|[^\W\d][^=/]*$)')
# A leading apostrophe, which makes a spreadsheet keep a cell as text.
_APOSTROPHE = re.compile(r"^'(?=[-=+@＝＋－＠'\d])")
_SECOND_IS_ADDRESS = re.compile(r"(?im)^(?!https?:)[^\s#][^\t\n]*\thttps?://")


def read_list(text: str) -> Iterator[ImportedJob]:
    lines = text.split("\n")
    found = []
    for delimiter in _DELIMITERS:
        # Each line is read alone, since a title may hold a stray quote.
        table = {}
        for number, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
            with suppress(csv.Error):
                table[number] = _cells(next(_reader([line], delimiter, strict=False)))
        if (header := find_header(table)) and len(table[header.number]) > 1:
            found.append((header, delimiter))
    if found:
        header, delimiter = max(found, key=lambda each: each[0].score)
        return read_table(_table(lines, header.number, delimiter), header.number, "line", delimiter)
    if _SECOND_IS_ADDRESS.search(text):
        # Names and addresses, pasted from a spreadsheet without their headings.
        return read_table(_table(lines, 1, "\t"), None, "line")
    return _read_lines(text)


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _cells(texts: list[str]) -> list[Cell]:
    return [Cell(_APOSTROPHE.sub("", tidy(text))) for text in texts[:MAX_COLUMNS]]


def _table(lines: list[str], start: int, delimiter: str) -> Table:
    # A strict reader refuses spaces after a closing quote.
    body = "\n".join(line.rstrip(" ") for line in lines[start - 1 :])
    rows = _reader(io.StringIO(body), delimiter, strict=True)
    table, number = {}, start
    try:
        for texts in rows:
            if any(texts):
                table[number] = _cells(texts)
            number = start + rows.line_num
    except csv.Error as error:
        raise UsageError(
            f"The row at line {number} is not valid CSV ({error}); check its quotes."
        ) from None
    return table


def _read_lines(text: str) -> Iterator[ImportedJob]:
    """Tags may follow an address."""
    lines: dict[int, str] = {}
    for number, typed in enumerate(text.split("\n"), 1):
        line = _BULLET.sub("", tidy(typed).strip(_SEPARATORS))
        is_heading = len(lines) == 0 and is_url_heading(line.strip('"'))
        if line and not is_heading and not re.match(r"#|// |-+$", line):
            lines[number] = line
    if _has_columns([line for line in lines.values() if ADDRESS.match(line)]):
        raise UsageError(
            "The file looks like CSV with no url column; start it with a row such as url,name. "
            "If the comma or semicolon is part of an address, put that address in quotes."
        )
    for number, line in lines.items():
        yield read_job(f"line {number}", partial(_fill_from_line, line))


def _has_columns(lines: list[str]) -> bool:
    """Whether a word follows each address with no space between. Queries often hold commas."""
    return all(map(_SECOND_CELL.match, lines)) and any(
        _SECOND_CELL.match(line.partition("?")[0]) for line in lines
    )


def _fill_from_line(line: str, job: ImportedJob) -> None:
    if line.startswith("|"):
        raise UsageError(f"{COMMAND}; watch a page that shows its result.")
    line = re.split(r"\s#", line)[0]
    quoted = _QUOTED.fullmatch(line)
    address, rest = quoted.groups() if quoted else (*line.split(None, 1), "")[:2]
    address, rest = address.rstrip(_SEPARATORS), rest.strip(_SEPARATORS)
    if not ADDRESS.match(address):
        raise UsageError("it does not start with a web address; put one first, or a # before it.")
    if re.search(r"[,;](https?://|www\.)", address, re.I) or re.search(r"[/=]|\w\.\w\w", rest):
        raise UsageError(
            "what follows the address may be another, or part of it; "
            "put one on each line, and write a space in it as %20."
        )
    fill_from_row({"url": address}, job)
    job.set("tags", rest, "tags")
