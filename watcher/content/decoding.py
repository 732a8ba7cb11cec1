"""Bytes to text, as a browser does it, but losing nothing."""

from __future__ import annotations

import codecs
import re

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

from watcher.records import Source

_KEEP_BYTES = "watcher-keep-bytes"
_SAMPLE_BYTES = 200_000
_PYTHON_NAMES = {"windows-874": "cp874", "shift_jis": "cp932", "gbk": "gb18030", "euc-kr": "cp949"}


def _keep_bytes(error: UnicodeError) -> tuple[str, int]:
    """One replacement character for every bad byte would make different words look equal."""
    assert isinstance(error, UnicodeDecodeError)
    bad = error.object[error.start : error.end]
    return "".join(bytes([b]).decode("cp1252", "ignore") or f"\\x{b:02x}" for b in bad), error.end


codecs.register_error(_KEEP_BYTES, _keep_bytes)


def decode(source: Source) -> tuple[str, str]:
    """The text, and the encoding if it had to be guessed.

    A byte order mark decides, then the header, the page's own declaration, valid UTF-8, a guess.
    """
    body = source.body
    encoding, mark = read_bom(body)
    if encoding and mark:
        return decode_as(body[len(mark) :], encoding), ""
    declared = http_content_type_encoding(source.content_type) or _declared_within(body)
    if declared:
        try:
            return decode_as(body, declared), ""
        except (LookupError, UnicodeError):
            pass  # Python knows codecs, such as "hex", that are no text encoding.
    try:
        return body.decode(), ""
    except UnicodeDecodeError:
        guess = _guess(body)
        return decode_as(body, guess), guess


def decode_as(body: bytes, encoding: str) -> str:
    return body.decode(encoding, _KEEP_BYTES)


def reread(text: str, wrong: str, right: str) -> str:
    """Text that was decoded as `wrong`, as `right` would have read the same bytes."""
    try:
        return decode_as(text.encode(wrong), right)
    except UnicodeError:
        return text


def _declared_within(body: bytes) -> str | None:
    encoding = html_body_declared_encoding(body)
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if encoding and encoding.startswith(("utf-16", "utf-32")) else encoding


def _guess(body: bytes) -> str:
    from chardetng_py import detect  # type: ignore[import-untyped]

    sample = body[:_SAMPLE_BYTES].decode(errors="replace")
    if len(re.findall(r"[^\x00-\x7f\ufffd]", sample)) > 4 * sample.count("\ufffd"):
        return "utf-8"  # with a few stray bytes
    name: str = detect(body).lower()
    return _PYTHON_NAMES.get(name, name)
