"""Lists of addresses: one on each line, or a CSV file with a `url` column."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from watcher.config.parse import bare_key
from watcher.errors import UsageError
from watcher.importing.job import COMMAND, ImportedJob, read_job

MAX_TITLE_LINES = 100

_DELIMITERS = ",;\t|"
_NAME_HEADINGS = ("name", "title")
_URL_HEADINGS = ("url", "urls", "link", "website", "address")

_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
_ADDRESS = re.compile(
    r"[a-z][a-z0-9+.-]*://|(?://)?"
    r"(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\]|(?:[\w-]+\.)+[^\W\d][\w-]+\.?)(?:[:/?#]|$)",
    re.I,
)
_QUOTED = re.compile(r"""["'“‘<]\s*([^"'”’>]*?)\s*["'”’>](.*)""")
_SEPARATORS = ",; \t"
_SECOND_CELL = re.compile(r'[^\s,;|]+[,;|](?:"|[^\W\d][^=/]*$)')


def read_list(text: str) -> Iterator[ImportedJob]:
    header = _find_header(text)
    return _read_rows(text, header) if header else _read_lines(text)


def _read_lines(text: str) -> Iterator[ImportedJob]:
    """Tags may follow an address."""
    lines = {}
    for number, typed in enumerate(text.split("\n"), 1):
        line = _BULLET.sub("", _INVISIBLE.sub("", typed).strip().strip(_SEPARATORS))
        is_heading = line.strip('"').lower() in _URL_HEADINGS
        if line and not is_heading and not re.match(r"#|// |-+$", line):
            lines[number] = line
    if _has_columns([line for line in lines.values() if _ADDRESS.match(line)]):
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
    if not _ADDRESS.match(address):
        raise UsageError("it does not start with a web address; put one first, or a # before it.")
    if re.search(r"[,;](https?://|www\.)", address, re.I) or re.search(r"[/=]|\w\.\w\w", rest):
        raise UsageError(
            "what follows the address may be another, or part of it; "
            "put one on each line, and write a space in it as %20."
        )
    job.set_url(address)
    if rest:
        job.skip(f"tags {rest!r}", "watcher has no tags")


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


def _find_header(text: str) -> CsvHeader | None:
    """The row that names the columns. Titles and empty rows may come before it, but no URL."""
    for number, line in enumerate(text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES], 1):
        if line.lstrip().lower().startswith(("http://", "https://")):
            break
        for delimiter in _DELIMITERS:
            start = line[: csv.field_size_limit()]
            cells = _tidy(next(csv.reader([start], delimiter=delimiter, skipinitialspace=True)))
            header = CsvHeader(number, delimiter, cells)
            if len(cells) > 1 and header.column(_URL_HEADINGS) is not None:
                return header
    return None


def _read_rows(text: str, header: CsvHeader) -> Iterator[ImportedJob]:
    # A strict reader refuses spaces after a closing quote.
    body = "\n".join(line.rstrip(" ") for line in text.split("\n")[header.line :])
    rows = csv.reader(
        io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True
    )
    number = header.line + 1
    try:
        for cells in map(_tidy, rows):
            if any(cells) and cells != header.headings and not _is_comment(cells):
                yield read_job(f"line {number}", partial(_fill_from_row, header, cells))
            number = header.line + rows.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"The row at line {number} is not valid CSV ({error}); check its quotes."
        ) from None


def _tidy(cells: list[str]) -> list[str]:
    return [_INVISIBLE.sub("", cell).strip() for cell in cells]


def _is_comment(cells: list[str]) -> bool:
    """A name such as "#1 supplier" starts no comment."""
    return cells[0].startswith("#") and not any(map(_ADDRESS.match, cells[1:]))


def _fill_from_row(header: CsvHeader, cells: list[str], job: ImportedJob) -> None:
    if any(cells[len(header.headings) :]):
        raise UsageError(
            "it has more cells than there are columns; "
            f"put quotes around a cell that holds {header.delimiter!r}."
        )
    row: dict[int | None, str] = dict(enumerate(cells))
    address = row.pop(header.column(_URL_HEADINGS), "")
    if address and not _ADDRESS.match(address):
        raise UsageError("its url is not a web address; give one like https://example.edu/.")
    if any(map(_ADDRESS.match, address.split()[1:])):
        raise UsageError("its url cell holds more than one address; give each a row.")
    job.set_url(address)
    job.name = row.pop(header.column(_NAME_HEADINGS), "")
    for index, heading in enumerate(header.headings):
        if row.get(index):
            job.skip(f"column {heading or index + 1!r}", "only url and name are read")
