"""Reads OpenDocument texts, spreadsheets and slides, which share one vocabulary."""

import re
from collections.abc import Iterable, Iterator

from watcher.content.documents.office import blocks
from watcher.content.documents.office.archive import Archive, Element, attribute, name_of
from watcher.content.documents.office.blocks import escape
from watcher.content.documents.office.cells import steady, volatile_cells
from watcher.content.documents.office.text import PAGE_IN_CONTENTS, text_table
from watcher.records import Block, BlockKind

# Tracked changes are read as if accepted. The rest is not shown, or repeats what is.
_UNSEEN = frozenset(("tracked-changes", "note-citation", "number"))
_CHANGING_FIELD = re.compile(
    r"(?:(?:print|modification|creation)-)?(?:date|time)|page-number|\w+-count|editing-\w+"
    r"|(?:file|sheet)-name|creator|printed-by"
)
_DATE_IN_DIGITS = re.compile(r"^\d+[-/.]\d+[-/.]\d+")
_CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}

_Cell = tuple[int, int, Element]


def read(files: Archive) -> Iterator[Block]:
    content, styles = files.xml("content.xml"), files.xml("styles.xml")
    reader = _Reader(files, [*styles.iter("{*}style"), *content.iter("{*}style")])
    if sheets := content.findall("{*}body/{*}spreadsheet/{*}table"):
        _steady_formulas(sheets)
    for part in sheets or content.findall("{*}body/*/{*}page") or content.findall("{*}body"):
        reader.pictures = []
        yield from blocks.with_pictures(list(reader.section(part)), reader.pictures)
    used = {attribute(each, "master-page-name") for each in content.iter("{*}style", "{*}page")}
    is_text = content.find("{*}body/{*}text") is not None
    masters = (m for m in styles.iter("{*}master-page") if is_text or attribute(m, "name") in used)
    shown = (e for m in masters for e in m if attribute(e, "display") != "false")
    own = (each for each in shown if not attribute(each, "class") and name_of(each) != "notes")
    footers = (b for e in content.iter("{*}footer-decl") for b in blocks.line(escape(e.text or "")))
    yield from blocks.margins([*reader.blocks(own), *footers])


class _Reader:
    def __init__(self, files: Archive, styles: list[Element]) -> None:
        self.pictures: list[blocks.Picture] = []
        self._files = files
        self._struck = {
            attribute(style, "name")
            for style in styles
            if attribute(style.find("{*}text-properties"), "text-line-through-style")
            not in ("", "none")
        }

    def section(self, part: Element) -> Iterator[Block]:
        if name_of(part) == "table":
            yield blocks.sheet_heading(attribute(part, "name"))
            yield from self._table(part, is_sheet=True)
            yield from self.blocks(part.iterchildren("{*}shapes"))
            return
        titles = [each for each in part if attribute(each, "class") == "title"]
        if name_of(part) == "page":
            yield from blocks.line(blocks.html_of(self.blocks(titles)) or "Untitled slide", level=2)
        yield from self.blocks(each for each in part if each not in titles)

    def blocks(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            name = name_of(element)
            if name in ("p", "h"):
                yield from self._paragraph(element)
            elif name == "table":
                yield from self._table(element)
            elif name == "object":
                part = f"{attribute(element, 'href').removeprefix('./').rstrip('/')}/content.xml"
                yield from self.blocks(self._files.xml(part).iterfind("{*}body"))
            elif name == "image":
                self._add_picture(element)
                yield from self.blocks(element)
            elif name not in _UNSEEN:
                yield from self.blocks(element)

    def _add_picture(self, image: Element) -> None:
        # One that follows an object, a table or another picture is only a preview of that.
        if image.getprevious() is None:
            width, height = (_length(attribute(image.getparent(), x)) for x in ("width", "height"))
            self.pictures.append((width * height, self._files.digest(attribute(image, "href"))))

    def _paragraph(self, element: Element) -> list[Block]:
        after: list[Block] = []
        html = self._inline(element, after)
        around = {name_of(each) for each in element.iterancestors()}
        if "index-body" in around:
            html = PAGE_IN_CONTENTS.sub("", html)
        level = int(attribute(element, "style-name") == "Title")
        if name_of(element) == "h":
            level = int(attribute(element, "outline-level") or 1)
        kind = BlockKind.ITEM if "list-item" in around else BlockKind.PARAGRAPH
        return blocks.line(html, kind, level) + after

    def _inline(self, parent: Element, after: list[Block]) -> str:
        """What is anchored in the line, such as a text box or a footnote, goes to `after`."""
        html = escape(parent.text or "")
        for element in parent:
            name = name_of(element)
            if name in ("s", "tab", "line-break"):
                html += "\t" if name == "tab" else " "
            elif name in ("note", "annotation") or ":drawing:" in element.tag:
                after += self.blocks([element])
            elif name not in _UNSEEN and not _is_changing(element):
                html += blocks.linked(self._inline(element, after), attribute(element, "href"))
            html += escape(element.tail or "")
        return self._styled(parent, html)

    def _styled(self, element: Element, html: str) -> str:
        is_struck = html and self._struck and attribute(element, "style-name") in self._struck
        return f"<s>{html}</s>" if is_struck and "<s>" not in html else html

    def _table(self, element: Element, *, is_sheet: bool = False) -> list[Block]:
        rows: dict[int, blocks.Row] = {}
        after: dict[int, list[Block]] = {}
        merged, count = [], 0
        for top, left, cell in _cells(element):
            lines = list(self.blocks(e for e in cell if name_of(e) in ("p", "h", "list")))
            others = list(self.blocks(e for e in cell if name_of(e) not in ("p", "h", "list")))
            if any(block.level for block in lines):
                lines, others = [], lines + others
            after.setdefault(top, []).extend(others)
            if html := blocks.html_of(lines):
                if day := attribute(cell, "date-value")[:10]:
                    html = _DATE_IN_DIGITS.sub(escape(day), html)
                down, across = _count(cell.getparent(), "rows"), _count(cell, "columns")
                blocks.check_cells(count := count + down * across)
                cells = dict.fromkeys(range(left, left + across), self._styled(cell, html))
                for number in range(top, top + down):
                    rows.setdefault(number, {}).update(cells)
                down, across = _count(cell, "rows", "spanned"), _count(cell, "columns", "spanned")
                merged += [(top, left, top + down - 1, left + across - 1)] * (down * across > 1)
        for corners in merged:
            blocks.merge(rows, *corners)
        return text_table(rows, after, is_sheet or element.find("{*}table-header-rows") is not None)


def _count(element: Element | None, what: str, how: str = "repeated") -> int:
    return int(attribute(element, f"number-{what}-{how}") or 1)


def _cells(table: Element) -> Iterator[_Cell]:
    """Each cell that holds something, with its row and column. A repeated one comes once."""
    top = 0
    for row in table.iter("{*}table-row"):
        if next(row.iterancestors("{*}table")) is table:
            left = 0
            for cell in row:
                if formula := attribute(cell, "formula"):
                    _show_formula(cell, formula)
                if len(cell) and name_of(cell) == "table-cell":
                    yield top, left, cell
                left += _count(cell, "columns")
            top += _count(row, "rows")


def _show_formula(cell: Element, formula: str) -> None:
    """A formula that was never worked out stands for its value."""
    if not len(cell) and not attribute(cell, "value-type"):
        cell.append(paragraph := cell.makeelement("p"))
        paragraph.text = _plain(formula)


def _plain(formula: str) -> str:
    return re.sub(r"^\w+:|\[\.?|\]|(?<=:)\.", "", formula)


def _steady_formulas(sheets: list[Element]) -> None:
    cells = {
        (attribute(sheet, "name"), f"{_letters(left)}{top + 1}"): cell
        for sheet in sheets
        for top, left, cell in _cells(sheet)
        if attribute(cell, "formula")
    }
    formulas = {place: _plain(attribute(cell, "formula")) for place, cell in cells.items()}
    for place in volatile_cells(formulas):
        for paragraph in cells[place].iterchildren("{*}p"):
            paragraph.text = steady(paragraph.text or "", formulas[place])


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _is_changing(field: Element) -> bool:
    if attribute(field, "reference-format") == "page":
        return True
    return bool(_CHANGING_FIELD.fullmatch(name_of(field))) and attribute(field, "fixed") != "true"


def _length(text: str) -> float:
    return float(text[:-2]) * _CENTIMETRES[text[-2:]] if text[-2:] in _CENTIMETRES else 0
