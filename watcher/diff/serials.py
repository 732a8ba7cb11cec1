"""A column of serial numbers, which shifts when a row is inserted."""

import re
from itertools import groupby, pairwise

from msgspec.structs import replace

from watcher.records import CELL_SEPARATOR, Block, BlockKind, Document, HeldBack

SERIAL_NUMBER = "serial-number"

_SERIAL = re.compile(rf"#?(\d{{1,6}})[.)]?(?={re.escape(CELL_SEPARATOR)}.*[^\W\d]{{3}})")
_YEARS = range(1900, 2100)

Table = tuple[tuple[int, int], ...]
"""The index and the serial number of each row."""


def without_serials(before: Document, after: Document) -> tuple[Document, Document, list[HeldBack]]:
    """If rows were renumbered, both documents with that column as the numbers of a list.

    So a row that passes another is still told. A row's markup keeps its number, to be shown.
    """
    old_tables, new_tables = _tables(before), _tables(after)
    olds = [before.blocks[i].text for table in old_tables for i, _ in table]
    if olds == [after.blocks[j].text for table in new_tables for j, _ in table]:
        return before, after, []
    numbers = {_rest(before.blocks[i]): (i, n) for table in old_tables for i, n in table}
    for j, number in (row for table in new_tables for row in table):
        i, former = numbers.get(_rest(after.blocks[j]), (0, number))
        if former != number:
            example = HeldBack(SERIAL_NUMBER, before.blocks[i].text, after.blocks[j].text)
            return _stripped(before, old_tables), _stripped(after, new_tables), [example]
    return before, after, []


def without_serial(block: Block) -> Block:
    is_numbered = block.kind is BlockKind.ROW and _SERIAL.match(block.text)
    return replace(block, text=_rest(block)) if is_numbered else block


def _rest(row: Block) -> str:
    """The row with an empty first cell."""
    return CELL_SEPARATOR + row.text.partition(CELL_SEPARATOR)[2]


def _tables(document: Document) -> list[Table]:
    """The runs of different rows whose first cells count up or down by one."""
    rows = [(i, b) for i, b in enumerate(document.blocks) if b.kind is BlockKind.ROW]
    numbered = [(i, int(found[1])) for i, b in rows if (found := _SERIAL.match(b.text))]
    tables = []
    for _, group in groupby(enumerate(numbered), lambda each: each[1][0] - each[0]):
        table = tuple(row for _, row in group)
        steps = [abs(b - a) == 1 for (_, a), (_, b) in pairwise(table)]
        are_years = table[0][1] in _YEARS and table[-1][1] in _YEARS
        are_different = len({_rest(document.blocks[i]) for i, _ in table}) > 0.9 * len(table)
        if sum(steps) >= 0.9 * len(steps) and are_different and not are_years:
            tables.append(table)
    return tables


def _stripped(document: Document, tables: list[Table]) -> Document:
    blocks = list(document.blocks)
    for index, _ in (row for table in tables for row in table):
        blocks[index] = without_serial(blocks[index])
    return replace(document, blocks=tuple(blocks), numbered=(*document.numbered, *tables))
