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
    return Document(format=Format.BINARY, title=file_name(source), blocks=blocks)


def file_name(source: Source) -> str:
    return without_controls(unquote(urlsplit(source.url).path.rpartition("/")[2]))
