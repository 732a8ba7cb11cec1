"""Reads the text of a PDF, in a child process. This module imports little, to start fast.

pdfium is not thread-safe, and a small file can make it crash or inflate without end.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from watcher.errors import TooLargeError, UnreadableError

MAX_MEMORY_BYTES = 1024 * 1024 * 1024
MAX_SECONDS = 30
MAX_PAGES = 10_000
MAX_CHARACTERS = 20_000_000

BROKEN = "the PDF is damaged or cut short"

SPARSE_CHARACTERS = 400
"""A page with less text than this may say the rest in pictures."""
_PICTURED_SHARE = 0.25
_SCAN_PIXELS = 250_000
_DRAWN_PATHS = 300


class PdfText(NamedTuple):
    title: str
    pages: list[str]
    pictures: list[str]
    """A digest of each page that is scanned or drawn, and of each large figure."""


def read_text(body: bytes) -> PdfText | None:
    """None if the PDF needs a password. Raises UnreadableError."""
    import pypdfium2  # type: ignore[import-untyped]

    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            return None
        raise UnreadableError(BROKEN) from None
    if len(pdf) > MAX_PAGES:
        raise TooLargeError(f"the PDF is over the limit of {MAX_PAGES:,} pages")
    pages, pictures, room = [], set(), MAX_CHARACTERS
    for page in pdf:
        text_page = page.get_textpage()
        room -= text_page.count_chars()
        if room < 0:
            raise TooLargeError(f"the PDF is over the limit of {MAX_CHARACTERS:,} characters")
        pages.append(text_page.get_text_range())
        if len(pages[-1]) < SPARSE_CHARACTERS:
            pictures.add(_pictures(page, pypdfium2.raw))
        else:
            pictures.update(_figures(page, text_page, pypdfium2))
        page.close()
    title = ""
    with suppress(UnicodeError):
        title = pdf.get_metadata_value("Title")
    return PdfText(title, pages, sorted(pictures - {""}))


def _pictures(page: Any, raw: Any) -> str:
    """A digest of a scanned or drawn page; empty for a page with no more than a logo."""
    digest = hashlib.sha256()
    width, height = page.get_size()
    area = paths = nested_pixels = 0
    for part in page.get_objects(filter=(raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH)):
        left, bottom, right, top = bounds = part.get_bounds()
        if part.type == raw.FPDF_PAGEOBJ_PATH:
            paths += 1
            digest.update(" ".join(f"{edge:.0f}" for edge in bounds).encode())
            continue
        digest.update(part.get_data(decode_simple=True))
        area += (right - left) * (top - bottom)
        if part.level:  # Inside a form, bounds are not in the page's units.
            across, down = part.get_px_size()
            nested_pixels += across * down
    is_scan = area >= _PICTURED_SHARE * width * height or nested_pixels >= _SCAN_PIXELS
    return digest.hexdigest() if is_scan or paths >= _DRAWN_PATHS else ""


def _figures(page: Any, text_page: Any, pdfium: Any) -> Iterator[str]:
    """A digest of each large picture beside a text. One with the text on it is a background."""
    raw, (width, height) = pdfium.raw, page.get_size()
    # `get_objects` would wrap every piece of text too, which is slow in a long file.
    for number in range(raw.FPDFPage_CountObjects(page)):
        handle = raw.FPDFPage_GetObject(page, number)
        if raw.FPDFPageObj_GetType(handle) != raw.FPDF_PAGEOBJ_IMAGE:
            continue
        picture = pdfium.PdfObject(handle, page=page, pdf=page.pdf)
        left, bottom, right, top = bounds = picture.get_bounds()
        is_large = (right - left) * (top - bottom) >= _PICTURED_SHARE * width * height
        if is_large and len(text_page.get_text_bounded(*bounds)) < SPARSE_CHARACTERS:
            yield hashlib.sha256(picture.get_data(decode_simple=True)).hexdigest()
