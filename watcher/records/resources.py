"""What is stored with a capture besides its own body."""

from enum import StrEnum

from msgspec import Struct


class Role(StrEnum):
    FRAME = "frame"
    PICTURE = "picture"
    """One that is the page's main content."""
    ASSET = "asset"
    """A style sheet, a font or another picture. It is kept to show the page, and not compared."""
    SCREENSHOT = "screenshot"


EMBEDDED = (Role.FRAME, Role.PICTURE)
"""These are read as part of the page."""


class Embed(Struct, frozen=True, array_like=True, gc=False):
    """An address whose content a page shows as its own."""

    role: Role
    url: str


class Resource(Struct, frozen=True, array_like=True, gc=False, order=True):
    """Its body is stored as a capture's is, under `body_hash`."""

    role: Role
    url: str
    """As the page has it."""
    final_url: str
    """Where that redirected to, or the same."""
    content_type: str
    body_hash: str
    etag: str | None = None
    last_modified: str | None = None
