"""Files whose text cannot be read, which are compared by their bytes."""

import hashlib
from urllib.parse import unquote, urlsplit

from watcher.content.html.inline import without_controls
from watcher.records import Block, BlockKind, Document, Format, Source

NO_TEXT = "The file has no text that watcher can read"
ENCRYPTED = "The file needs a password"

SHOWN_DIGITS = 16


def read_opaque(source: Source, reason: str) -> Document:
    digest = hashlib.sha256(source.body).hexdigest()[:SHOWN_DIGITS]
    size = len(source.body)
    text = f"{reason}, so it is compared by its bytes ({size:,} bytes, SHA-256 {digest}…)."
    blocks = (Block(BlockKind.BYTES, text),)
    file_name = unquote(urlsplit(source.url).path.rpartition("/")[2])
    return Document(format=Format.BINARY, title=without_controls(file_name), blocks=blocks)
