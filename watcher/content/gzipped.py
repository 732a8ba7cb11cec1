"""Inflates a gzipped text file. The store keeps the file as it was served."""

import gzip
import zlib
from io import BytesIO

from watcher.errors import TooLargeError, UnreadableError
from watcher.records import Source

MAX_INFLATED_BYTES = 64 * 1024 * 1024
GZIP = b"\x1f\x8b"
_SNIFFED_BYTES = 4096


def gunzipped(source: Source) -> Source:
    """Any other source, such as a gzipped archive, is left as it is."""
    if not source.body.startswith(GZIP):
        return source
    try:
        with gzip.GzipFile(fileobj=BytesIO(source.body)) as file:
            body = file.read(_SNIFFED_BYTES)
            if b"\0" in body and not body.startswith((b"\xff\xfe", b"\xfe\xff")):
                return source
            body += file.read(MAX_INFLATED_BYTES + 1 - len(body))
    except (OSError, EOFError, zlib.error):
        raise UnreadableError("its gzip data is damaged or cut short") from None
    if len(body) > MAX_INFLATED_BYTES:
        raise TooLargeError(f"it inflates to over {MAX_INFLATED_BYTES >> 20} MB")
    return Source(body, source.url, source.content_type)
