"""Reads the paragraphs and tables of Office Open XML, in a text, a slide or a drawing.

python-docx and python-pptx pass over text boxes, footnotes, fields, diagrams and tracked
insertions. This visits every element, so that what it does not know is still read.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from watcher.content.documents.office.archive import Archive, Element, attribute, name_of
from watcher.content.documents.office.blocks import (
    LARGE_PICTURE,
    Picture,
    Row,
    check_cells,
    escape,
    html_of,
    line,
    linked,
    merge,
    table,
)
from watcher.content.documents.office.cells import shown
from watcher.records import Block, BlockKind

PAGE_IN_CONTENTS = re.compile(r"\t(?:\d+|[ivxlc]+)(?=(?:</a>|\s)*$)")

# A fallback repeats its neighbour for older programs. Tracked changes are read as if accepted.
_UNSEEN = frozenset(("Fallback", "del", "moveFrom", "pPr", "rPr", "sdtPr"))
_SIGNS = {"tab": "\t", "ptab": "\t", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_CHANGING_FIELD = re.compile(
    r"\s*(?:(?:PRINT|SAVE|CREATE)?DATE|(?:EDIT)?TIME|PAGE(?:REF)?|NUM(?:PAGES|WORDS|CHARS)"
    r"|SECTIONPAGES|FILE(?:NAME|SIZE)|LASTSAVEDBY|REVNUM|USER\w+|slidenum|datetime\w*)\b",
    re.I,
)
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s]+)"?(?:.*\\l\s+"([^"]*)")?')
_OFF = ("0", "false", "off", "noStrike")
_SQUARE_CENTIMETRE = 360_000**2


@dataclass
class Text:
    """The reader of one part."""

    files: Archive
    part: str
    levels: dict[str, int] = field(default_factory=dict)
    """The level of each style of heading."""
    notes: dict[tuple[str, str], list[Block]] = field(default_factory=dict)
    """Footnotes, endnotes and comments, by the name and id of the element that refers to them."""
    pictures: list[Picture] = field(default_factory=list)
    _fields: list[str] = field(default_factory=list)
    """The instructions of the fields that are open."""

    def read(self) -> list[Block]:
        return list(self.blocks(self.files.xml(self.part)))

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            name = name_of(element)
            if name == "p":
                yield from self._paragraph(element)
            elif name == "tbl":
                yield from self._table(element)
            elif name in ("chart", "relIds") and (target := self._target(element, "id", "dm")):
                yield from Text(self.files, target).read()
            elif name == "ser":
                yield from _series(element)
            elif name in ("blip", "imagedata", "altChunk"):
                digest = self.files.digest(self._target(element, "embed", "link", "id"))
                self.pictures.append((_area(element), digest))
            elif name in ("textpath", "text"):  # A watermark, or a comment on a slide.
                yield from line(escape(element.get("string") or element.text or ""))
            elif name not in _UNSEEN or _is_only_picture(element):
                yield from self.blocks(element)

    def _target(self, element: Element, *names: str) -> str:
        identifier = next(filter(None, (attribute(element, name) for name in names)), "")
        return self.files.target(self.part, identifier)

    def _paragraph(self, element: Element) -> list[Block]:
        after: list[Block] = []
        html = self._inline(element, after)
        style = attribute(element.find("{*}pPr/{*}pStyle"), "val")
        level = outline_level(element) or self.levels.get(style, 0)
        is_item = attribute(element.find("{*}pPr/{*}numPr/{*}numId"), "val") not in ("", "0")
        kind = BlockKind.ITEM if is_item or style.startswith("List") else BlockKind.PARAGRAPH
        if level < 0:
            html = PAGE_IN_CONTENTS.sub("", html)
        return line(html, kind, max(level, 0)) + after

    def _inline(self, parent: Element, after: list[Block]) -> str:
        """What is anchored in the line, such as a text box or a footnote, goes to `after`."""
        html = ""
        for element in parent:
            name = name_of(element)
            if name == "t" or name in _SIGNS:
                words = _SIGNS.get(name) or escape(element.text or "")
                for instruction in self._fields:
                    words = _field(instruction, words)
                html += words
            elif name in ("fldChar", "instrText", "sym"):
                html += self._mark(name, element)
            elif name in ("drawing", "pict", "object"):
                after += Text(self.files, self.part, {}, self.notes, self.pictures).blocks(element)
            elif name.endswith("Reference"):
                after += self.notes.get((name, attribute(element, "id")), ())
            elif name not in _UNSEEN:
                html += self._styled(name, element, self._inline(element, after))
        return html

    def _mark(self, name: str, element: Element) -> str:
        kind = attribute(element, "fldCharType")
        if name == "sym":
            return escape(chr(int(attribute(element, "char") or "20", 16)))
        if kind == "begin":
            self._fields.append("")
        elif kind == "end":
            del self._fields[-1:]
        elif name == "instrText" and self._fields:
            self._fields[-1] += element.text or ""
        return _form_value(element)

    def _styled(self, name: str, element: Element, html: str) -> str:
        if name in ("fldSimple", "fld"):
            return _field(attribute(element, "instr") or element.get("type", ""), html)
        if name == "hyperlink":
            anchor = attribute(element, "anchor")
            return linked(html, self._target(element, "id") + (anchor and f"#{anchor}"))
        if html and (style := element.find("{*}rPr")) is not None:
            marks = style.iterchildren("{*}strike", "{*}dstrike")
            if style.get("strike", "0") not in _OFF or any(map(_is_on, marks)):
                html = f"<s>{html}</s>"
            if (link := style.find("{*}hlinkClick")) is not None:
                html = linked(html, self._target(link, "id"))
        return html

    def _table(self, element: Element) -> Iterator[Block]:
        rows: dict[int, Row] = {}
        after: dict[int, list[Block]] = {}
        for number, row in enumerate(_own(element, "tr")):
            cells, spans = rows.setdefault(number, {}), []
            column = int(attribute(row.find("{*}trPr/{*}gridBefore"), "val") or 0)
            for cell in _own(row, "tc"):
                blocks = list(self.blocks(cell))
                width = int(attribute(cell.find("{*}tcPr/{*}gridSpan"), "val") or 1)
                check_cells(column + width)
                if cell.find(".//{*}tbl") is not None or any(block.level for block in blocks):
                    after.setdefault(number, []).extend(blocks)
                elif html := html_of(blocks) or _from_above(cell, rows, number, column):
                    cells[column] = html
                spans.append((column, column + int(cell.get("gridSpan", width)) - 1))
                column += width
            for left, right in spans:
                merge(rows, number, left, number, right)
        is_marked = element.find("{*}tr/{*}trPr/{*}tblHeader") is not None
        yield from text_table(rows, after, is_marked)


def text_table(rows: dict[int, Row], after: dict[int, list[Block]], is_marked: bool) -> list[Block]:
    """`after` has the cells that hold headings or tables. Two columns are often label and value."""
    has_header = is_marked or any(len(row) > 2 for row in rows.values())
    found = [*table(rows, has_header=has_header), *((n, b) for n in after for b in after[n])]
    return [block for _, block in sorted(found, key=lambda each: each[0])]


def outline_level(element: Element) -> int:
    """Of a paragraph or a style; 0 for body text."""
    return (int(attribute(element.find("{*}pPr/{*}outlineLvl"), "val") or 9) + 1) % 10


def _own(parent: Element, name: str) -> Iterator[Element]:
    """A row or a cell may be wrapped in a content control."""
    for child in parent:
        yield from [child] if name_of(child) == name else _own(child, name)


def _from_above(cell: Element, rows: dict[int, Row], number: int, column: int) -> str:
    mark = cell.find("{*}tcPr/{*}vMerge")
    goes_on = cell.get("vMerge") or (mark is not None and attribute(mark, "val") != "restart")
    return rows.get(number - 1, {}).get(column, "") if goes_on else ""


def _field(instruction: str, html: str) -> str:
    if link := _LINK_FIELD.match(instruction):
        return linked(html, "#".join(filter(None, link.groups())))
    return "" if _CHANGING_FIELD.match(instruction) else html


def _form_value(mark: Element) -> str:
    if (box := mark.find(".//{*}checkBox")) is not None:
        states = [*box.iter("{*}checked"), *box.iter("{*}default")]
        return "☒" if states and _is_on(states[0]) else "☐"
    chosen = int(attribute(mark.find(".//{*}result"), "val") or 0)
    entries = mark.findall(".//{*}listEntry")[chosen:]
    return escape(attribute(entries[0], "val")) if entries else ""


def _is_on(switch: Element) -> bool:
    return attribute(switch, "val") not in _OFF


def _is_only_picture(element: Element) -> bool:
    """In a slide, the fallback of an embedded object has the only picture of it."""
    return name_of(element) == "Fallback" and element.find("{*}oleObj") is not None


def _series(series: Element) -> list[Block]:
    """A chart's series: its name, and each category with its value."""

    def points(*names: str) -> list[str]:
        parts = series.iterchildren(*(f"{{*}}{name}" for name in names))
        return [value.text or "" for part in parts for value in part.iter("{*}v")]

    labels = iter(points("cat", "xVal"))
    values = (f"{next(labels, '')} {_number(value)}" for value in points("val", "yVal"))
    return line(escape(": ".join([*points("tx"), ", ".join(values)])))


def _number(text: str) -> str:
    try:
        return shown(float(text), "General")
    except ValueError:
        return text


def _area(picture: Element) -> float:
    """A picture whose size is not given, such as a background, counts as large.

    An altChunk is a whole file within the text, so it is always compared.
    """
    for around in picture.iterancestors("{*}pic", "{*}sp", "{*}wsp", "{*}oneCellAnchor"):
        if (size := around.find(".//{*}ext[@cx]")) is not None:
            return int(size.get("cx", 0)) * int(size.get("cy", 0)) / _SQUARE_CENTIMETRE
    return math.inf if name_of(picture) == "altChunk" else LARGE_PICTURE
