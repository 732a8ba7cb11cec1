"""Where two pictures differ by more than compressing or resizing would explain.

Compression errs in fine grain, which a blur evens out. An edit moves ink, which a blur keeps. So
the pictures are compared twice: slightly blurred for small, strong edits such as a digit, and
much blurred for wide, faint ones such as the shade of a cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter

from watcher.content.documents.pictures import frames_of

_CELL = 8
"""Regions are found in a grid of squares of this many pixels."""
_MOST_CELLS = 40_000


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


def _regions(old: Image.Image, new: Image.Image) -> list[Box]:
    old, new = _on("white", old), _on("white", new)
    width, height = new.size
    if abs(old.width * height - old.height * width) <= max(*old.size, width, height):
        size = min(old.size, new.size)
        pair = (each.resize(size, Image.Resampling.LANCZOS) for each in (old, new))
        return sorted(_boxes(_changed(*pair), new.size), key=lambda box: box.top)
    if old.width != width:
        return [Box(0, 0, width, height)]
    # It grew or shrank at the bottom, as a table or a page does.
    shared = 0, 0, width, min(old.height, height)
    boxes = _regions(old.crop(shared), new.crop(shared))
    return [*boxes, Box(0, max(min(old.height, height - _CELL), 0), width, height)]


def _on(colour: str, picture: Image.Image) -> Image.Image:
    if picture.mode != "RGBA":
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, colour), picture).convert("RGB")


def _changed(old: Image.Image, new: Image.Image) -> Image.Image:
    """A mask of the pixels that changed."""
    mask = Image.new("L", new.size)
    bands = zip(old.convert("YCbCr").split(), new.convert("YCbCr").split(), strict=True)
    for number, (was, now) in enumerate(bands):
        signed = ImageChops.subtract(was, now, scale=2, offset=128)
        for radius, limit in ((2, 26), (6, 10)) if number else ((1, 24), (6, 8)):
            table = [255 * (abs(value - 128) * 2 > limit) for value in range(256)]
            mask = ImageChops.lighter(
                mask, signed.filter(ImageFilter.GaussianBlur(radius)).point(table)
            )
    return mask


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
