"""Makes the blocks that all office formats share, from lines and cells of inline HTML."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from html import unescape

from watcher.content.documents.opaque import SHOWN_DIGITS
from watcher.content.documents.pdf_worker import MAX_CHARACTERS, SPARSE_CHARACTERS
from watcher.content.html.inline import text_of
from watcher.errors import TooLargeError
from watcher.records import CELL_SEPARATOR, Block, BlockKind

MAX_CELLS = 2_000_000

Row = dict[int, str]
"""The HTML of each cell that is not empty, by its column."""
Picture = tuple[float, str]
"""Its area in square centimetres, and its digest."""

LARGE_PICTURE = 100
_HALF_A_PAGE = 300
_ADDRESS = re.compile(r"(?:https?|ftp|mailto|tel):", re.I)
_HREF = re.compile(r'<a href="([^"]*)">')
_STRUCK = re.compile(r"<s>(.*?)</s>", re.S)
_SPLIT_LINK = re.compile(r'(<a href="[^"]*">)((?:(?!</a>).)*+)</a>(\s*)\1', re.S)
_COLUMN_HEADING = re.compile(r".*[^\W\d].*|(?:19|20)\d\d(?:[-/–]\d+)?|\W+", re.S)


def escape(text: str) -> str:
    """As a parsed page is written, which leaves quotes as they are."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise TooLargeError(f"the office file is over the limit of {MAX_CELLS:,} cells in a table")


def limited(blocks: Iterable[Block]) -> Iterator[Block]:
    room = MAX_CHARACTERS
    for block in blocks:
        if (room := room - len(block.text)) < 0:
            limit = f"{MAX_CHARACTERS:,} characters"
            raise TooLargeError(f"the office file is over the limit of {limit}")
        yield block


def linked(html: str, address: str) -> str:
    """Programs rewrite links to bookmarks and to files on a disk, so those are left out."""
    if not (html.strip() and _ADDRESS.match(address)) or "<a " in html:
        return html
    address = re.sub(r"^(\w+://[^/?#]+)(?=$|[?#])", r"\1/", address)
    address = address.replace(" ", "%20").replace('"', "%22")
    return f'<a href="{escape(address)}">{html}</a>'


def line(html: str, kind: BlockKind = BlockKind.PARAGRAPH, level: int = 0) -> list[Block]:
    """One block, or none if there are no words."""
    text = text_of(html)
    return [_block(BlockKind.HEADING if level else kind, text, html, min(level, 6))] if text else []


def sheet_heading(name: str) -> Block:
    return Block(BlockKind.HEADING, " ".join(name.split()), slot="sheet", level=2)


def html_of(blocks: Iterable[Block]) -> str:
    return " ".join(block.markup or escape(block.text) for block in blocks)


def _block(
    kind: BlockKind, text: str, html: str, level: int = 0, header: tuple[str, ...] = ()
) -> Block:
    if "<a " not in html and "<s>" not in html:
        return Block(kind, text, level=level, header=header)
    # Each program cuts a line into runs in its own way.
    html, count = html.replace("</s><s>", ""), 1
    while count:
        html, count = _SPLIT_LINK.subn(r"\1\2\3", html)
    links = tuple(map(unescape, _HREF.findall(html)))
    struck = text_of(" ".join(_STRUCK.findall(html)))
    return Block(kind, text, links, level=level, struck=struck, markup=html, header=header)


def merge(rows: dict[int, Row], top: int, left: int, bottom: int, right: int) -> None:
    """Each cell of a merged range gets its value, so that a row can be read by itself."""
    if html := rows.get(top, {}).get(left):
        is_title = len(rows[top]) == 1
        columns = range(left, left + 1 if is_title else right + 1)
        check_cells((bottom + 1 - top) * len(columns))
        for number in range(top, top + 1 if is_title else bottom + 1):
            rows.setdefault(number, {}).update(dict.fromkeys(columns, html))


def table(rows: dict[int, Row], *, has_header: bool = True) -> Iterator[tuple[int, Block]]:
    """Each row that is not empty, with its number. The first full row may head the columns."""
    columns = sorted({column for row in rows.values() for column in row})
    places = {column: place for place, column in enumerate(columns)}
    header: tuple[str, ...] | None = None
    for number, row in sorted(rows.items()):
        if header is None and len(row) == 1 < len(columns):
            yield from ((number, block) for block in line(row[min(row)]))
        elif row:
            width = max(places[max(row)] + 1, len(header or ()))
            cells = [row.get(column, "") for column in columns[:width]]
            texts = tuple(map(text_of, cells))
            if header is None and (2 * len(row) > len(columns) or len(row) > 2):
                are_words = all(map(_COLUMN_HEADING.fullmatch, filter(None, texts)))
                header = texts if has_header and are_words and len(row) > 1 else ()
            html = "".join(f"<td>{cell}</td>" for cell in cells)
            yield number, _block(BlockKind.ROW, CELL_SEPARATOR.join(texts), html, 0, header or ())


def margins(blocks: Iterable[Block]) -> list[Block]:
    """Each line of the headers and footers, once."""
    lines = {block.text: block for block in blocks if any(map(str.isalnum, block.text))}
    heading = line("Headers and footers", level=2) if lines else []
    return heading + [lines[text] for text in sorted(lines)]


def with_pictures(blocks: list[Block], pictures: Sequence[Picture]) -> list[Block]:
    """A text, a sheet or a slide with few words may say the rest in pictures."""
    length = sum(len(block.text) for block in blocks if not block.level)
    large = [digest for area, digest in pictures if area >= LARGE_PICTURE or not length]
    if length >= SPARSE_CHARACTERS * len(large):
        large = [digest for area, digest in pictures if area >= _HALF_A_PAGE]
    if not large:
        return blocks
    digest = hashlib.sha256("".join(sorted(set(large))).encode()).hexdigest()[:SHOWN_DIGITS]
    text = f"Pictures that watcher cannot read are compared by their bytes (SHA-256 {digest}…)."
    return [*blocks, Block(BlockKind.BYTES, text)]
