"""Bytes to text. w3lib chooses the encoding as a browser does, and no byte is lost."""

import codecs
import re

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    http_content_type_encoding,
    read_bom,
)

from watcher.records import Source

_KEEP_BYTES = "watcher-keep-bytes"
_SAMPLE_BYTES = 200_000
# Browsers read GBK as GB18030. Python has no codec for the other two.
_CODECS = {"gbk": "gb18030", "replacement": "utf-8", "x-user-defined": "utf-8"}


def _keep_bytes(error: UnicodeError) -> tuple[str, int]:
    """`html_to_unicode` writes U+FFFD for every bad byte, so different words would look equal."""
    assert isinstance(error, UnicodeDecodeError)
    bad = error.object[error.start : error.end]
    return "".join(bytes([b]).decode("cp1252", "ignore") or f"\\x{b:02x}" for b in bad), error.end


codecs.register_error(_KEEP_BYTES, _keep_bytes)


def decode(source: Source) -> tuple[str, str]:
    """The text, and the encoding if it had to be guessed."""
    body, header = source.body, source.content_type
    encoding = html_encoding(header, body)
    is_guess = encoding != "utf-8" and not (
        read_bom(body)[0] or http_content_type_encoding(header) or html_body_declared_encoding(body)
    )
    codec = "utf-8" if is_guess and _is_mostly_utf8(body) else _CODECS.get(encoding, encoding)
    return body.decode(codec, _KEEP_BYTES).removeprefix("\ufeff"), codec if is_guess else ""


def _is_mostly_utf8(body: bytes) -> bool:
    """One character cut in two is enough for w3lib to take a UTF-8 page for Windows-1252."""
    sample = body[:_SAMPLE_BYTES].decode(errors="replace")
    return len(re.findall(r"[^\x00-\x7f\ufffd]", sample)) > 4 * sample.count("\ufffd")


def reread(text: str, wrong: str, right: str) -> str:
    """Text that was decoded as `wrong`, as `right` would have read the same bytes."""
    try:
        return text.encode(wrong).decode(right, _KEEP_BYTES)
    except UnicodeError:
        return text
