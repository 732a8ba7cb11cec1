"""Where two pictures differ by more than compressing or resizing would explain.

Compression errs in fine grain, which a blur evens out. An edit moves ink, which a blur keeps. So
the pictures are compared twice: slightly blurred for small, strong edits such as a digit, and
much blurred for wide, faint ones such as the shade of a cell.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter

from watcher.content.documents.pictures import frames_of, size_of

_FINE = ((1, 8, 24), (2, 18, 30), (2, 18, 30))
"""For brightness and the two bands of colour: the blur's radius, and the limit's range."""
_WIDE_RADIUS, _WIDE_LIMIT = 6, 10
_EDGE = 8
_MOST_RESIZED = 2.5
_CELL = 8
"""Regions are found in a grid of squares of this many pixels."""
_MOST_CELLS = 40_000
_MOST_NAMED = 3
_PLACES = (
    ("top left", "top", "top right"),
    ("left", "centre", "right"),
    ("bottom left", "bottom", "bottom right"),
)


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def changed_regions(before: bytes, after: bytes) -> list[Box]:
    """In the pixels of `after`, from the top. Empty if they look alike. Raises UnreadableError."""
    if before == after:
        return []
    olds, news = frames_of(before), frames_of(after)
    if len(olds) != len(news):
        return [Box(0, 0, *news[0].size)]
    return next(filter(None, map(_regions, olds, news)), [])


def where_changed(before: bytes, after: bytes) -> str:
    """For example "at the top left (x 64–80, y 48–64)". Empty if they look alike."""
    if not (boxes := changed_regions(before, after)):
        return ""
    width, height = size_of(after)
    if 2 * sum((b.right - b.left) * (b.bottom - b.top) for b in boxes) > width * height:
        return "throughout"
    places = []
    for left, top, right, bottom in boxes[:_MOST_NAMED]:
        row, column = 3 * (top + bottom) // (2 * height), 3 * (left + right) // (2 * width)
        places.append(f"{_PLACES[row][column]} (x {left}–{right}, y {top}–{bottom})")
    more = f" and {len(boxes) - _MOST_NAMED} more" if len(boxes) > _MOST_NAMED else ""
    return f"at the {', '.join(places)}{more}"


def _regions(old: Image.Image, new: Image.Image) -> list[Box]:
    """What is transparent is seen on white and on black. A JPEG of it may have either."""
    found = (_opaque_regions(_on(colour, old), _on(colour, new)) for colour in ("white", "black"))
    if old.mode != new.mode:
        on_white = next(found)
        return on_white if on_white and next(found) else []
    return next(found) or (next(found) if new.mode == "RGBA" else [])


def _on(colour: str, picture: Image.Image) -> Image.Image:
    if picture.mode != "RGBA":
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, colour), picture).convert("RGB")


def _opaque_regions(old: Image.Image, new: Image.Image) -> list[Box]:
    width, height = new.size
    has_same_shape = abs(old.width * height - old.height * width) <= max(*old.size, width, height)
    size = min(old.size, new.size)
    if has_same_shape and size[0] * _MOST_RESIZED >= max(old.width, width):
        pair = (each.resize(size, Image.Resampling.LANCZOS) for each in (old, new))
        return sorted(_boxes(_changed(*pair), new.size), key=lambda box: (box.top, box.left))
    if old.width != width:
        return [Box(0, 0, width, height)]
    # It grew or shrank at the bottom, as a table or a page does.
    shared = 0, 0, width, min(old.height, height)
    boxes = _opaque_regions(old.crop(shared), new.crop(shared))
    return [*boxes, Box(0, max(min(old.height, height - _CELL), 0), width, height)]


def _changed(old: Image.Image, new: Image.Image) -> Image.Image:
    """A mask of the pixels that changed."""
    olds, news = old.convert("YCbCr").split(), new.convert("YCbCr").split()
    edges = news[0].filter(ImageFilter.FIND_EDGES).filter(ImageFilter.BoxBlur(1))
    edges, mask = _above(edges, _EDGE), Image.new("L", new.size)
    for was, now, (radius, least, most) in zip(olds, news, _FINE, strict=True):
        signed = ImageChops.subtract(was, now, scale=2, offset=128)
        fine, wide = (
            signed.filter(ImageFilter.GaussianBlur(each)).point(lambda value: abs(value - 128) * 2)
            for each in (radius, _WIDE_RADIUS)
        )
        limit = min(least + 2 * _usual_error(fine, edges), most)
        for found in (_above(fine, limit), _above(wide, _WIDE_LIMIT)):
            mask = ImageChops.lighter(mask, found)
    return mask


def _above(levels: Image.Image, limit: int) -> Image.Image:
    return levels.point(lambda value: 255 * (value > limit))


def _usual_error(errors: Image.Image, edges: Image.Image) -> int:
    """Compression errs along every edge, and an edit along a few."""
    counts = list(accumulate(errors.histogram(edges)))
    return bisect_left(counts, 0.98 * counts[-1])


def _boxes(mask: Image.Image, size: tuple[int, int]) -> Iterator[Box]:
    """Around each group of changed pixels, scaled to `size`."""
    if not mask.getbbox():
        return
    cell = _CELL
    while mask.width * mask.height > _MOST_CELLS * cell * cell:
        cell *= 2
    grid = mask.convert("F").reduce(cell).point(lambda value: value * cell * cell).convert("L")
    cells = {divmod(i, grid.width) for i, value in enumerate(grid.tobytes()) if value}
    across, down = cell * size[0] / mask.width, cell * size[1] / mask.height
    while cells:
        group = [cells.pop()]
        for row, column in group:
            near = {(row + y, column + x) for y in range(-2, 3) for x in range(-2, 3)} & cells
            cells -= near
            group += near
        rows, columns = zip(*group, strict=True)
        yield Box(
            int(min(columns) * across),
            int(min(rows) * down),
            min(round((max(columns) + 1) * across), size[0]),
            min(round((max(rows) + 1) * down), size[1]),
        )
