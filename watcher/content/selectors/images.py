"""The value of an image target. Its capture is a PNG, or the page if the element is not shown."""

import hashlib
import struct

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">16xII")


def is_png(body: bytes) -> bool:
    return body.startswith(_SIGNATURE) and len(body) >= _HEADER.size


def image_value(body: bytes) -> str | None:
    if not is_png(body):
        return None
    width, height = _HEADER.unpack_from(body)
    return f"Image ({width} x {height} pixels, {hashlib.sha256(body).hexdigest()[:16]})"
