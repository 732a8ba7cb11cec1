"""Decodes a picture. Its Document only names it: the pixels are compared from the stored bytes."""

import hashlib
import warnings
from io import BytesIO

from PIL import Image, ImageOps

from watcher.content.documents.opaque import file_name
from watcher.errors import DamagedError, TooLargeError
from watcher.records import Block, BlockKind, Document, Format, Source

MAX_PIXELS = 50_000_000
MAX_BYTES = 30 * 2**20
MOST_FRAMES = 8
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "AVIF")
_TOO_MANY_PIXELS = f"the picture has over {MAX_PIXELS // 10**6} million pixels"


def read_picture(source: Source) -> Document:
    width, height = size_of(source.body)
    name = "".join(filter(str.isprintable, file_name(source)))
    digest = hashlib.sha256(source.body).hexdigest()[:16]
    text = " ".join(f"Picture {name} ({width} x {height} pixels, {digest})".split())
    block = Block(BlockKind.BYTES, text, slot="picture")
    return Document(format=Format.BINARY, title=name, blocks=(block,))


def size_of(body: bytes) -> tuple[int, int]:
    return frames_of(body)[0].size


def frames_of(body: bytes) -> list[Image.Image]:
    """The picture as a browser shows it, in RGB or RGBA. Of an animation, a few of its frames."""
    if len(body) > MAX_BYTES:
        raise TooLargeError(f"the picture is over {MAX_BYTES // 2**20} MB")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decoded(Image.open(BytesIO(body), formats=_FORMATS))
    except TooLargeError:
        raise
    except Image.DecompressionBombError:
        raise TooLargeError(_TOO_MANY_PIXELS) from None
    except Exception:  # Each decoder has errors of its own.
        raise DamagedError("the picture is damaged or cut short") from None


def _decoded(picture: Image.Image) -> list[Image.Image]:
    pixels = picture.width * picture.height
    if pixels > MAX_PIXELS:
        raise TooLargeError(_TOO_MANY_PIXELS)
    # A camera's JPEG may hold previews, which no browser shows.
    count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
    last = min(count, MAX_PIXELS // pixels) - 1
    frames = []
    for number in sorted({last * step // (MOST_FRAMES - 1) for step in range(MOST_FRAMES)}):
        picture.seek(number)
        frame = ImageOps.exif_transpose(picture)
        if frame.mode.startswith("I"):
            frame = frame.point(lambda value: value / 257)  # 16 bits of grey
        frames.append(frame.convert("RGBA" if frame.has_transparency_data else "RGB"))
    return frames
