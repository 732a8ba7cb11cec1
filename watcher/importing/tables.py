"""Finds the header of a CSV file or a sheet, and what each of its columns holds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

from watcher.errors import UsageError
from watcher.importing.job import ADDRESS, ImportedJob, read_job
from watcher.importing.rows import fill_from_row

MAX_COLUMNS = 100
MAX_TITLE_ROWS = 100

# For each column, the headings that name it, the best first.
_HEADINGS = {
    "url": "url urls xmlurl link links website address webaddress page webpage site",
    "name": "name watchname title label vendorname companyname vendor supplier company provider "
    "organisation organization service",
    "tags": "tags tag labels categories category groups group folder",
    "selector": "selector cssselector css xpath jsonpath",
    "schedule": "schedule frequency checkfrequency interval checkinterval howoften checkevery",
    "scope": "scope pageorsite",
    "settings": "settings",
}
_KNOWN = frozenset(" ".join(_HEADINGS.values()).split())
_URL_WORD = re.compile(r"(?<![a-z])(?:url|link|hyperlink)s?(?![a-z])", re.I)
_WHOLE_ADDRESS = re.compile(r"https?://(?!.*(?:…|\.\.\.))", re.I)
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")


@dataclass(frozen=True, slots=True)
class Cell:
    text: str = ""
    link: str = ""

    @property
    def address(self) -> str:
        """A whole address that is shown wins, since typing over a cell keeps its old link."""
        return self.link if self.link and not _WHOLE_ADDRESS.match(self.text) else self.text


Table = Mapping[int, list[Cell]]
"""The rows by their numbers."""


@dataclass(frozen=True)
class Header:
    number: int
    score: tuple[int, int]
    """How many of its cells are known headings, and how many are filled."""


def tidy(text: str) -> str:
    return _INVISIBLE.sub("", text).replace("\xa0", " ").strip()


def _key(heading: str) -> str:
    """What "Tags (optional)", "tags:" and "TAGS" have in common."""
    return re.sub(r"\([^()]*\)|[\W_]", "", heading).lower()


def is_url_heading(text: str) -> bool:
    is_known = _key(text) in _HEADINGS["url"].split() or bool(_URL_WORD.search(text))
    return is_known and len(text.split()) <= 5 and not re.search(r"://|\w\.\w", text)


def find_header(table: Table) -> Header | None:
    """The row that names the most columns. Titles and empty rows may come before it."""
    headers, least = [], 1
    for number, cells in islice(table.items(), MAX_TITLE_ROWS):
        texts = [cell.text for cell in cells if cell.text]
        if any(map(_WHOLE_ADDRESS.match, texts)):
            # This may be a title with a URL. A later header then needs two known headings.
            least = 2
        elif (known := sum(_key(t) in _KNOWN or is_url_heading(t) for t in texts)) >= least:
            headers.append(Header(number, (known, len(texts))))
    return max(headers, key=lambda header: header.score, default=None)


@dataclass(frozen=True)
class _Columns:
    headings: list[str]
    addresses: list[int]
    """Each gives a watch, as "Terms URL" and "Privacy URL" do."""
    named: dict[str, int]


def read_table(
    table: Table, header: int | None, row_word: str, delimiter: str = ""
) -> Iterator[ImportedJob]:
    """`row_word` starts each job's place. `delimiter` is that of a CSV file."""
    headings = [cell.text for cell in table[header]] if header else []
    rows = {
        number: dict(enumerate(cells))
        for number, cells in table.items()
        if number > (header or 0) and _is_data(cells, headings)
    }
    columns = _columns(headings, list(rows.values()), f"{row_word} {header}")
    unread = {index for row in rows.values() for index, cell in row.items() if cell.text}
    if delimiter:
        # A row with cells beyond the header is refused.
        unread &= set(range(len(headings)))
    unread -= {*columns.addresses, *columns.named.values()}
    for number, row in rows.items():
        filled = [index for index in columns.addresses if row.get(index, Cell()).address]
        for index in filled or columns.addresses[:1]:
            job = read_job(f"{row_word} {number}", partial(_fill, columns, row, index, delimiter))
            if job.settings and unread:
                names = [dict(enumerate(headings)).get(i) or i + 1 for i in sorted(unread)[:20]]
                what = f"column{'s' * (len(names) > 1)} {', '.join(map(repr, names))}"
                job.skip(what, "not used by watcher, in this row or any other")
                unread.clear()
            yield job


def _is_data(cells: list[Cell], headings: list[str]) -> bool:
    """A name such as "#1 supplier" starts no comment."""
    texts = [cell.text for cell in cells]
    if not any(cell.address for cell in cells) or texts == headings:
        return False
    return not texts[0].startswith("#") or any(ADDRESS.match(cell.address) for cell in cells[1:])


def _columns(headings: list[str], rows: list[dict[int, Cell]], place: str) -> _Columns:
    keys, named = list(map(_key, headings)), {}
    for column, names in _HEADINGS.items():
        if name := next((name for name in names.split() if name in keys), None):
            if keys.count(name) > 1:
                raise UsageError(f"The header, {place}, names two columns {name!r}; rename one.")
            named[column] = keys.index(name)
    titled = named.pop("url", None)
    holding = Counter(i for row in rows for i, cell in row.items() if ADDRESS.match(cell.address))
    others = sorted(holding.keys() - set(named.values()))
    addresses = (
        [index for index, key in enumerate(keys) if key in ("url", "xmlurl")][:1]
        or [i for i in others if any(map(_URL_WORD.search, headings[i:][:1]))]
        # A column of notes may hold an address or two.
        or [i for i in others if i == titled or holding[i] * 3 >= len(rows)]
        # The names are the links.
        or [i for i in sorted(holding) if i == named.get("name")]
        or [i for i in (titled,) if i is not None]
    )
    if not headings and 0 not in addresses:
        named["name"] = 0
    return _Columns(headings, addresses, named)


def _fill(
    columns: _Columns, cells: dict[int, Cell], index: int, delimiter: str, job: ImportedJob
) -> None:
    if delimiter and any(cell.text for i, cell in cells.items() if i >= len(columns.headings)):
        raise UsageError(
            "it has more cells than there are columns; "
            f"put quotes around a cell that holds {delimiter!r}."
        )
    row = {name: cells[i].text for name, i in columns.named.items() if i in cells}
    cell = cells.get(index, Cell())
    if row.get("name") and len(columns.addresses) > 1 and index < len(columns.headings):
        row["name"] += f" {_URL_WORD.sub('', columns.headings[index])}".rstrip()
    fill_from_row({**row, "url": cell.address}, job)
    if cell.link and cell.link.rstrip("/") != cell.address.rstrip("/"):
        job.skip("the cell's link", "it differs from the address that the cell shows")
