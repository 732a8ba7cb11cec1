"""Two versions in two columns. The engine's edits are marked, and nothing else is."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from watcher.content.documents.json_lines import line_paths
from watcher.diff.alignment import align, gaps, pair_up
from watcher.diff.entries import with_same_owners
from watcher.diff.values import differing_lines
from watcher.history.versions import History
from watcher.records import Block, BlockKind, Document, Edit, Format, Version, first_h1
from watcher.report.excerpts import mark_words
from watcher.report.lines import Line, Span, field_name
from watcher.report.safety import one_line, printable, shown_url
from watcher.verdicts.changes import shown_values
from watcher.verdicts.loader import capture_times
from watcher.verdicts.value_noise import overruled_spans

Positions = tuple[int | None, int | None]


@dataclass(frozen=True)
class BlockRow:
    """A block beside its counterpart. A side that lacks the block has no spans."""

    kind: BlockKind
    label: str
    """The name of a field, or the path of a member of JSON or XML."""
    old: list[Span]
    new: list[Span]

    @property
    def is_marked(self) -> bool:
        return any(span.changed and span.text.strip() for span in (*self.old, *self.new))

    @property
    def is_same(self) -> bool:
        old, new = ("".join(span.text for span in side) for side in (self.old, self.new))
        return old == new and not self.is_marked


@dataclass(frozen=True)
class SideBySide:
    rows: list[BlockRow]
    has_edits: bool


@dataclass(frozen=True)
class _BlockPair:
    old: Block | None
    new: Block | None
    edit: Edit | None = None


def side_by_side(history: History, before: Version, after: Version) -> SideBySide:
    comparison = history.compare(before, after)
    captures = history.capture(before), history.capture(after)
    if target := history.policy(after).target:
        was, now = (value.text for value in shown_values(comparison))
        spans = overruled_spans(*captures, history.policy(after), comparison.evidence.steady)
        rules, times = history.documents.rules, capture_times(*captures)
        told = differing_lines(was, now, target.selection, rules, times, spans)
        old, new = _value_document(was), _value_document(now)
        edits = list(_line_edits(old.blocks, new.blocks, told if comparison.edits else ()))
    else:
        old = history.documents.document(history.capture(before), exact=True)
        new = history.documents.document(history.capture(after), exact=True)
        old = with_same_owners(old, new, capture_times(*captures))
        edits = _locate(comparison.edits, old, new)
    pairs = [*_field_pairs(old, new, edits), *_body_pairs(old, new, edits)]
    return SideBySide(list(_rows(pairs, new.format)), bool(comparison.edits))


def _value_document(value: str | None) -> Document:
    lines = ["(no match)"] if value is None else value.split("\n")
    pairs = zip(lines, line_paths(lines), strict=True)
    blocks = (Block(BlockKind.PARAGRAPH, line, path=path) for line, path in pairs)
    return Document(format=Format.TEXT, blocks=tuple(blocks))


def _line_edits(
    old: Sequence[Block], new: Sequence[Block], told: Sequence[tuple[Sequence[int], Sequence[int]]]
) -> Iterator[Edit]:
    for olds, news in told:
        for a, b in pair_up([old[i] for i in olds], [new[j] for j in news]):
            i, j = None if a is None else olds[a], None if b is None else news[b]
            yield Edit((), _at(old, i), _at(new, j), positions=(i, j))


def _at(blocks: Sequence[Block], position: int | None) -> Block | None:
    return None if position is None else blocks[position]


def _locate(edits: Sequence[Edit], old: Document, new: Document) -> list[Edit]:
    """Fill in the edits' positions. An edit outside the body keeps None."""
    taken = [{edit.positions[side] for edit in edits} - {None} for side in (0, 1)]

    def position(side: int, block: Block | None, known: int | None) -> int | None:
        if block is None or known is not None:
            return known if block else None
        blocks = (old, new)[side].blocks
        if block.kind is BlockKind.FIELD:
            # The first H1 is told as a field, but stands in the body.
            block = first_h1(blocks) if block.slot == "h1" else None
        # An edit in a volatile place may come from what earlier runs remembered.
        free = (
            n
            for n, each in enumerate(blocks)
            if block and each.text == block.text and n not in taken[side]
        )
        if (found := next(free, None)) is not None:
            taken[side].add(found)
        return found

    return [
        replace(
            e, positions=(position(0, e.old, e.positions[0]), position(1, e.new, e.positions[1]))
        )
        for e in edits
    ]


def _field_pairs(old: Document, new: Document, edits: list[Edit]) -> Iterator[_BlockPair]:
    """What has no place in the body comes first."""
    unplaced = [edit for edit in edits if edit.positions == (None, None)]
    yield from (_BlockPair(edit.old, edit.new, edit) for edit in unplaced)
    shown = {"h1", *(edit.new.slot for edit in unplaced if edit.new)}
    for was, now in zip(old.field_blocks(), new.field_blocks(), strict=True):
        if was.text != now.text and now.slot not in shown and new.format is Format.HTML:
            yield _BlockPair(was, now)


def _body_pairs(old: Document, new: Document, edits: list[Edit]) -> Iterator[_BlockPair]:
    """In the new version's order. A removed block comes after the block that was before it."""
    edited = {edit.positions: edit for edit in edits if edit.positions != (None, None)}
    match = _match_members if old.is_data and new.is_data else _match_text
    old_of = {j: i for i, j in (*edited, *match(old.blocks, new.blocks, edited)) if j is not None}
    matched = set(old_of.values())
    gone_after: dict[int, list[Positions]] = defaultdict(list)
    previous = -1
    for n in range(len(old.blocks)):
        if n in matched:
            previous = n
        else:
            gone_after[previous].append((n, None))
    order = list(gone_after[-1])
    for j in range(len(new.blocks)):
        i = old_of.get(j)
        order += [(i, j), *(() if i is None else gone_after[i])]
    for place in order:
        was, now = _at(old.blocks, place[0]), _at(new.blocks, place[1])
        if edit := edited.get(place):
            is_h1 = edit.new and edit.new.kind is BlockKind.FIELD
            yield _BlockPair(was, now, edit) if is_h1 else _BlockPair(edit.old, edit.new, edit)
        elif not (was and now and was.chrome and now.chrome and was.text == now.text):
            yield _BlockPair(was, now)


def _match_text(
    old: Sequence[Block], new: Sequence[Block], edited: dict[Positions, Edit]
) -> Iterator[Positions]:
    """Counterparts for the blocks that are not edits: the same text, else the same place."""
    olds, news = {i: (i, j) for i, j in edited}, {j: (i, j) for i, j in edited}
    same = align(
        [olds.get(i, block.text) for i, block in enumerate(old)],
        [news.get(j, block.text) for j, block in enumerate(new)],
    )
    yield from same
    for old_gap, new_gap in gaps(same, len(old), len(new)):
        left, right = [i for i in old_gap if i not in olds], [j for j in new_gap if j not in news]
        for a, b in pair_up([old[i] for i in left], [new[j] for j in right]):
            if a is not None and b is not None:
                yield left[a], right[b]


def _match_members(
    old: Sequence[Block], new: Sequence[Block], edited: dict[Positions, Edit]
) -> Iterator[Positions]:
    """A member's counterpart is in the same record, wherever that has moved."""
    left = set(range(len(old))) - {i for i, _ in edited}
    right = set(range(len(new))) - {j for _, j in edited}
    for attribute in ("text", "slot"):
        waiting: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for i in sorted(left):
            waiting[old[i].owner, getattr(old[i], attribute)].append(i)
        for j in sorted(right):
            if candidates := waiting[new[j].owner, getattr(new[j], attribute)]:
                i = candidates.popleft()
                left.remove(i)
                right.remove(j)
                yield i, j


def _rows(pairs: list[_BlockPair], fmt: Format) -> Iterator[BlockRow]:
    for is_edit, run in groupby(pairs, lambda pair: pair.edit is not None):
        rows = list(map(_row, run))
        if not is_edit:
            yield from rows
        elif fmt is Format.PDF:
            # One new word pushes others to the next line, so the lines are marked as one text.
            yield from _marked(rows)
        else:
            yield from (marked for row in rows for marked in _marked([row]))


def _row(pair: _BlockPair) -> BlockRow:
    block = pair.new or pair.old
    assert block
    label = field_name(block.slot) if block.kind is BlockKind.FIELD else " › ".join(block.path)
    return BlockRow(
        block.kind, one_line(label), _spans(pair.old, pair.new), _spans(pair.new, pair.old)
    )


def _spans(block: Block | None, other: Block | None) -> list[Span]:
    """The block's words, and whatever else tells it from its counterpart."""
    if block is None:
        return []
    other = other or block
    text = block.text
    if block.struck and block.struck != other.struck:
        text += f" (struck through: {block.struck})"
    own, others = (*block.links, *block.images), (*other.links, *other.images)
    if not block.text or (own != others and set(own) == set(others)):
        others = ()
    known = set(others)
    text += "".join(f" <{shown_url(address)}>" for address in own if address not in known)
    return [Span(printable(text))] if text else []


def _marked(rows: list[BlockRow]) -> list[BlockRow]:
    """Mark the changed words. If no word differs, mark the whole text."""
    old, new = mark_words(
        [Line("text", [row.old for row in rows])], [Line("text", [row.new for row in rows])]
    )
    marked = [
        replace(row, old=was, new=now)
        for row, was, now in zip(rows, old[0].cells, new[0].cells, strict=True)
    ]
    if any(row.is_marked for row in marked):
        return marked
    return [replace(row, old=_whole(row.old), new=_whole(row.new)) for row in rows]


def _whole(spans: list[Span]) -> list[Span]:
    return [replace(span, changed=True) for span in spans]
