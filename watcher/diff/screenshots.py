"""Where two screenshots differ. What only moved up or down, as below a new line, does not.

Each is cut into bands at its blank rows, and the bands are aligned as the lines of a text are.
Bands that differ are cut into columns and aligned again, since one column may move alone.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from PIL import Image, ImageChops

from watcher.content.documents.pictures import frames_of
from watcher.diff.pixels import Box, changed_regions

_ROW_GAP = 2
_COLUMN_GAP = 16
_NEAR = 4
"""Edits with up to twice this many bands between them are tried together too."""
_FAINT = 3
_STRONG = 80
"""Compressing a picture again moves no colour by this much."""

_Marks = Iterator[tuple[int, Box]]
"""Each with its side: 0 for before, 1 for after."""


def is_same_look(before: bytes, after: bytes) -> bool:
    old, new = _pixels(before), _pixels(after)
    return old.size == new.size and not (
        _differing(old, new, _STRONG) or changed_regions(before, after)
    )


def shifted_regions(before: bytes, after: bytes) -> tuple[list[Box], list[Box]]:
    """What went, in the pixels of `before`, and what came, in those of `after`."""
    pair = _pixels(before), _pixels(after)
    whole = [Box(0, 0, *each.size) for each in pair]
    if pair[0].width != pair[1].width:
        return whole[:1], whole[1:]
    marks = [] if _is_repainted(pair, whole) else list(_aligned(pair, whole))
    marks = marks or list(_in_place(pair, whole, or_whole=False))
    return [box for side, box in marks if not side], [box for side, box in marks if side]


def _pixels(png: bytes) -> Image.Image:
    return frames_of(png)[0].convert("RGB")


def _differing(old: Image.Image, new: Image.Image, by: int) -> tuple[int, int, int, int] | None:
    return ImageChops.difference(old, new).point(lambda value: 255 * (value > by)).getbbox()


def _aligned(pair: Sequence[Image.Image], areas: Sequence[Box]) -> _Marks:
    rows = [_rows(picture.crop(area)) for picture, area in zip(pair, areas, strict=True)]
    bands = [_stretches(each, _ROW_GAP) for each in rows]
    old, new = ([tuple(rows[side][a:b]) for a, b in bands[side]] for side in (0, 1))

    def boxes(ends: Sequence[int]) -> dict[int, Box]:
        return {
            side: area._replace(top=area.top + own[0][0], bottom=area.top + own[-1][1])
            for side, area in enumerate(areas)
            if (own := bands[side][ends[2 * side] : ends[2 * side + 1]])
        }

    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_NEAR):
        edits = [ends for kind, *ends in group if kind != "equal"]
        marks = [mark for ends in edits for mark in _edited(pair, boxes(ends))]
        # A band of the column that stayed may have cut the one that moved in two.
        span = boxes([edits[0][0], edits[-1][1], edits[0][2], edits[-1][3]])
        together = _by_column(pair, [*span.values()]) if len(edits) > 1 and len(span) > 1 else []
        yield from together if 0 < len(together) < len(marks) else marks


def _edited(pair: Sequence[Image.Image], boxes: dict[int, Box]) -> _Marks:
    areas = list(boxes.values())
    if len(areas) > 1:
        marks = [] if _is_repainted(pair, areas) else _by_column(pair, areas)
        yield from marks or _in_place(pair, areas, or_whole=True)
    else:
        yield from ((side, _trimmed(pair[side], box)) for side, box in boxes.items())


def _is_repainted(pair: Sequence[Image.Image], areas: Sequence[Box]) -> bool:
    """Whether what differs is one solid patch, of which the bands would show only the edges."""
    old, new = (picture.crop(area) for picture, area in zip(pair, areas, strict=True))
    if old.size != new.size or not (found := _differing(old, new, _FAINT)):
        return False
    counts = ImageChops.difference(old, new).crop(found).convert("L").histogram()
    return counts[0] < sum(counts) / 5


def _by_column(pair: Sequence[Image.Image], areas: Sequence[Box]) -> list[tuple[int, Box]]:
    parts = (picture.crop(area) for picture, area in zip(pair, areas, strict=True))
    turned = (_rows(part.transpose(Image.Transpose.TRANSPOSE)) for part in parts)
    columns = _stretches(list(zip(*turned, strict=True)), _COLUMN_GAP)
    left, width = areas[0].left, areas[0].right - areas[0].left
    return [
        mark
        for start, end in columns
        if end - start < width
        for mark in _aligned(pair, [a._replace(left=left + start, right=left + end) for a in areas])
    ]


def _in_place(pair: Sequence[Image.Image], areas: Sequence[Box], *, or_whole: bool) -> _Marks:
    old, new = (picture.crop(area) for picture, area in zip(pair, areas, strict=True))
    if or_whole and old.size != new.size:
        yield from enumerate(map(_trimmed, pair, areas))
    elif found := _differing(old, new, _FAINT):
        yield from enumerate(_within(area, found) for area in areas)


def _rows(picture: Image.Image) -> list[int]:
    pixels, length = picture.tobytes(), 3 * picture.width
    return [hash(pixels[start : start + length]) for start in range(0, len(pixels), length)]


def _stretches(lines: Sequence[object], gap: int) -> list[tuple[int, int]]:
    """The ranges between the places where `gap` lines in a row repeat the one before."""
    found: list[tuple[int, int]] = []
    for index, (last, line) in enumerate(pairwise(lines), 1):
        if line != last:
            goes_on = found and index - found[-1][1] < gap
            found.append((found.pop()[0] if goes_on else index - 1, index + 1))
    return found


def _trimmed(picture: Image.Image, area: Box) -> Box:
    """Without the margins, which look as its first row does all the way down."""
    part = picture.crop(area)
    blank = part.crop((0, 0, part.width, 1)).resize(part.size, Image.Resampling.NEAREST)
    found = _differing(part, blank, _FAINT)
    return _within(area, found) if found else area


def _within(area: Box, box: tuple[int, int, int, int]) -> Box:
    return Box(area.left + box[0], area.top + box[1], area.left + box[2], area.top + box[3])
