"""Run as a program: reads a PDF from stdin, and writes its text to stdout as JSON.

pdfium is not thread-safe, and a small file can make it crash or inflate without end, so it gets a
process of its own. Nothing of watcher is imported here, to start fast.
"""

from __future__ import annotations

import hashlib
import json
import sys
from contextlib import suppress
from typing import Any

MAX_MEMORY_BYTES = 1024 * 1024 * 1024
MAX_SECONDS = 30
MAX_PAGES = 10_000
MAX_CHARACTERS = 20_000_000

SPARSE_CHARACTERS = 400
"""A page with less text than this may say the rest in pictures."""
_PICTURED_SHARE = 0.25
_SCAN_PIXELS = 250_000
_DRAWN_PATHS = 300


def _limit_resources() -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, most in (
        (resource.RLIMIT_AS, MAX_MEMORY_BYTES),
        (resource.RLIMIT_CPU, MAX_SECONDS),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError, OSError):  # A lower limit is set already, or there is none.
            resource.setrlimit(kind, (most, most))


def _read(body: bytes) -> dict[str, object]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        return {"outcome": "encrypted" if error.err_code in locked else "broken"}
    if len(pdf) > MAX_PAGES:
        return {"outcome": "too large", "limit": f"{MAX_PAGES:,} pages"}
    pages, pictures, room = [], set(), MAX_CHARACTERS
    for page in pdf:
        text_page = page.get_textpage()
        room -= text_page.count_chars()
        if room < 0:
            return {"outcome": "too large", "limit": f"{MAX_CHARACTERS:,} characters"}
        pages.append(text_page.get_text_range())
        if len(pages[-1]) < SPARSE_CHARACTERS:
            pictures.add(_pictures(page, pypdfium2.raw))
        page.close()
    title = ""
    with suppress(UnicodeError):
        title = pdf.get_metadata_value("Title")
    return {"outcome": "read", "title": title, "pages": pages, "pictures": sorted(pictures - {""})}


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


if __name__ == "__main__":
    _limit_resources()
    json.dump(_read(sys.stdin.buffer.read()), sys.stdout)
