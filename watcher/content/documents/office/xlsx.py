"""Reads each sheet of an Excel workbook, hidden or not."""

import io
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape

from watcher.content.documents.office import blocks
from watcher.content.documents.office.archive import Archive, Element, attribute, broken
from watcher.content.documents.office.blocks import escape
from watcher.content.documents.office.cells import Place, shown, steady, volatile_cells
from watcher.content.documents.office.text import Text
from watcher.records import Block

_LINK_FORMULA = re.compile(r'=HYPERLINK\("([^"]*)"\s*[,)]', re.I)
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K\w{6}|\d+|[A-Z])')


def read_sheets(files: Archive, main: str) -> Iterator[Block]:
    book = load_workbook(io.BytesIO(files.body), read_only=True, data_only=True, keep_links=False)
    entries = files.xml(main).iterfind("{*}sheets/{*}sheet")
    parts = {each.get("name", ""): files.target(main, attribute(each, "id")) for each in entries}
    formulas: dict[Place, str] = {}
    rests = {
        name: _beside_values(files, parts[name], name, formulas) for name in parts if parts[name]
    }
    volatile = volatile_cells(formulas)
    for name, rest in rests.items():
        has_cells = rest.find("{*}sheetData") is not None
        rows = _rows(book[name], formulas, volatile) if has_cells else {}
        _link_and_merge(rows, rest, files, parts[name])
        found = [blocks.sheet_heading(name), *(block for _, block in blocks.table(rows))]
        pictures: list[blocks.Picture] = []
        for drawing in files.related(parts[name], "drawing"):
            found += Text(files, drawing, pictures=pictures).read()
        for comments in files.related(parts[name], "comments"):
            for comment in files.xml(comments).iter("{*}comment"):
                found += blocks.line(escape("".join(t.text or "" for t in comment.iter("{*}t"))))
        yield from blocks.with_pictures(found, pictures)
    texts = (e.text or "" for rest in rests.values() for e in rest.iterfind("{*}headerFooter/*"))
    lines = (_MARGIN_CODE.sub("", part) for text in texts for part in re.split("&[LCR]", text))
    yield from blocks.margins(b for each in lines for b in blocks.line(escape(unescape(each))))


def _beside_values(files: Archive, part: str, name: str, formulas: dict[Place, str]) -> Element:
    """The sheet without its rows, whose formulas go to `formulas`.

    openpyxl has these, links and merged ranges only in the mode that fills in every empty cell.
    """
    if part not in files.names:
        raise broken()
    shared: dict[str, Translator] = {}
    count = 0
    with files.zip.open(part) as xml:
        rows: Any = etree.iterparse(xml, tag="{*}row", resolve_entities=False)
        for _, row in rows:
            blocks.check_cells(count := count + len(row.findall("{*}c/*[1]")))
            for formula in row.iter("{*}f"):
                cell, text, group = formula.getparent().get("r"), formula.text, formula.get("si")
                if text and group:
                    shared[group] = Translator(f"={text}", cell)
                is_copy = not text and group in shared
                text = shared[group].translate_formula(cell) if is_copy else f"={text or ''}"
                formulas[name, cell] = text
            row.clear()
    root: Element = rows.root
    return root


def _rows(sheet: Any, formulas: dict[Place, str], volatile: set[Place]) -> dict[int, blocks.Row]:
    # The size that a sheet declares may be too small, or a million rows.
    sheet.reset_dimensions()
    rows: dict[int, blocks.Row] = {}
    for cell in (cell for row in sheet.iter_rows() for cell in row if hasattr(cell, "row")):
        place = sheet.title, cell.coordinate if formulas else ""
        formula = formulas.get(place, "")
        code, is_struck = _style(cell)
        if cell.value is None:
            # A formula whose result is the empty string has that type.
            text = "" if cell.data_type == "str" else formula.replace(" ", "")
        else:
            text = unescape(shown(cell.value, code))
        if html := escape((steady(text, formula) if place in volatile else text).strip()):
            html = f"<s>{html}</s>" if is_struck else html
            link = _LINK_FORMULA.match(formula)
            rows.setdefault(cell.row, {})[cell.column] = blocks.linked(
                html, link[1] if link else ""
            )
    return rows


def _style(cell: Any) -> tuple[str, bool]:
    """Its number format, and whether it is struck through."""
    try:
        return cell.number_format or "General", bool(cell.font.strike)
    except IndexError:  # Some exports name styles that they do not have.
        return "General", False


def _link_and_merge(rows: dict[int, blocks.Row], rest: Element, files: Archive, part: str) -> None:
    for link in rest.iter("{*}hyperlink"):
        row, column = coordinate_to_tuple(link.get("ref", "").partition(":")[0])
        address = files.target(part, attribute(link, "id")), link.get("location")
        if html := rows.get(row, {}).get(column):
            rows[row][column] = blocks.linked(html, "#".join(filter(None, address)))
    for merged in rest.iter("{*}mergeCell"):
        corners = merged.get("ref", "").split(":")
        blocks.merge(rows, *coordinate_to_tuple(corners[0]), *coordinate_to_tuple(corners[-1]))
