"""Reads a PDF as a title and a block for each line, without page numbers and repeated headers."""

import hashlib
import re
from collections import Counter

from watcher.content.documents import opaque, pdf_worker
from watcher.content.documents.data import check_size
from watcher.content.documents.limited import read_limited
from watcher.content.html.inline import without_controls
from watcher.errors import UnreadableError
from watcher.records import Block, BlockKind, Document, Format, Source

_EDGE_LINES = 2
_LONGEST_TITLE = 200
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")
_BARE_NUMBER = re.compile(r"[-–— ]*(\d{1,4})[-–— ]*")
_OF = r" ?(?:/|of|von|sur|de|di|van|av|z|из) ?\d{1,4}"
_PAGE = r"\b(?:page|seite|p[áa]gina|sida|side|strona|стр\.|страница) ?"
_PAGE_NUMBER = re.compile(rf"[ |·•,–-]{{0,3}}{_PAGE}(\d{{1,4}})(?:{_OF})?\b|^(\d+){_OF}$", re.I)
_NO_TITLE = re.compile(
    r"\W*(?:untitled|unknown|unbenannt|sans titre|anonymous|title|none|do[ck]ument|slide|layout"
    r"|(?:powerpoint )?presentation|book|sheet|print|scan(?:ned \w+)?)?[\W\d_]*"
    r"|microsoft \w+ - .*|.*\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|indd|dvi|tex|html?|jpg)"
    r"|\S*_\S*|\w+://\S*|about:blank",
    re.I,
)


def read_pdf(source: Source) -> Document:
    """Raises UnreadableError."""
    # pdfium would make what it can of half a file, and the rest would seem to have been removed.
    if source.body.rfind(b"%%EOF") <= source.body.rfind(b"endobj"):
        raise UnreadableError(pdf_worker.BROKEN)
    found = read_limited(pdf_worker.read_text, source.body, "PDF")
    if found is None:
        return opaque.read_opaque(source, opaque.ENCRYPTED)
    check_size(blocks=sum(page.count("\n") for page in found.pages))
    lines = _without_repeats(_without_page_numbers([_lines(page) for page in found.pages]))
    if not any(character.isalnum() for line in lines for character in line):
        return opaque.read_opaque(source, opaque.NO_TEXT)
    blocks = [Block(BlockKind.PARAGRAPH, line) for line in lines]
    if found.pictures:
        digest = hashlib.sha256("".join(found.pictures).encode()).hexdigest()[: opaque.SHOWN_DIGITS]
        text = f"Pictures that watcher cannot read are compared by their bytes (SHA-256 {digest}…)."
        blocks.append(Block(BlockKind.BYTES, text))
    title = own_title(found.title) or lines[0][:_LONGEST_TITLE]
    return Document(format=Format.PDF, title=title, blocks=tuple(blocks))


def own_title(text: str) -> str:
    """Empty for a title that a program made up, such as a file name."""
    title = " ".join(_lines(text[:_LONGEST_TITLE]))
    return "" if _NO_TITLE.fullmatch(title) else title


def _lines(text: str) -> list[str]:
    lines = _LINE_END_HYPHEN.sub("-\n", text).splitlines()
    return [line for raw in lines if (line := " ".join(without_controls(raw).split()))]


def _edges(page: list[str]) -> list[int]:
    return [i for i in range(len(page)) if i < _EDGE_LINES or i >= len(page) - _EDGE_LINES]


def _without_page_numbers(pages: list[list[str]]) -> list[list[str]]:
    """A number at a page's edge is its page number only if it counts with the pages."""
    lags = Counter(
        number - shown
        for number, page in enumerate(pages, 1)
        for shown in {_numbered(page[index])[0] for index in _edges(page)}
        if 0 < shown <= number
    )
    lag = next((lag for lag, count in lags.most_common(1) if count > 1), 0)
    for number, page in enumerate(pages, 1):
        for index in reversed(_edges(page)):
            shown, rest = _numbered(page[index])
            if shown and shown == number - lag:
                page[index : index + 1] = [rest] if rest else []
                break
    return pages


def _numbered(line: str) -> tuple[int, str]:
    """What may be a page number in the line, or 0, and the rest of the line."""
    match = _BARE_NUMBER.fullmatch(line) or _PAGE_NUMBER.search(line)
    if not match:
        return 0, line
    rest = f"{line[: match.start()]} {line[match.end() :]}"
    return int(match[match.lastindex or 0][:5]), " ".join(rest.split())


def _without_repeats(pages: list[list[str]]) -> list[str]:
    """A running head is kept on its first page and a running foot on its last, so edits show."""
    least = max(2, len(pages) / 2)
    for step in (1, -1):
        ordered = [page[::step] for page in pages[::step]]
        counts = Counter(line for page in ordered for line in set(page[:_EDGE_LINES]))
        seen: set[str] = set()
        for page in ordered:
            edge = page[:_EDGE_LINES]
            page[:_EDGE_LINES] = [x for x in edge if x not in seen or counts[x] < least]
            seen.update(edge)
        pages = [page[::step] for page in ordered[::step]]
    return [line for page in pages for line in page]
