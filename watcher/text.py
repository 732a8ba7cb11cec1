"""Making text printable, one line long or short, and cutting it into pieces."""

import re
import unicodedata
from collections.abc import Iterator

PIECE_LENGTH = 100_000

_GAP = re.compile("[ \n]")
_LINE_BREAKS = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_ESCAPE_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SEPARATORS = re.compile("[\x1c-\x1f]")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    return _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """Drop escape codes, control characters and bidi overrides; keep newlines and tabs.

    The result is also legal in XML.
    """
    if text.isprintable():
        return text
    text = _ESCAPE_CODES.sub("", _LINE_BREAKS.sub("\n", text))
    return encodable(_CONTROLS.sub("", _SEPARATORS.sub(" ", text)))


def one_line(text: str, limit: int | None = None) -> str:
    """Printable text on a single line, ending in an ellipsis if `limit` cut it."""
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def shortened(text: str, room: int) -> str:
    """Cut between words if there are any, and never between a letter and its marks."""
    if len(text) <= room:
        return text
    if (end := text.rfind(" ", room * 2 // 3, room)) < 0:
        starts = (i for i in range(room - 1, 0, -1) if unicodedata.category(text[i])[0] != "M")
        end = next(starts, 0)
    return text[:end].rstrip(" ,;:-–—|…") + "…"


def pieces(text: str, start: int = 0) -> Iterator[str]:
    """Cut before spaces or line breaks, so that work on a huge text copies little at a time."""
    while gap := _GAP.search(text, start + PIECE_LENGTH):
        yield text[start : gap.start()]
        start = gap.start()
    yield text[start:]
