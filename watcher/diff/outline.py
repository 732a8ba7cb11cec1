"""The little that a run needs of a page whose bytes it has seen before."""

from __future__ import annotations

import hashlib

from msgspec import Struct

from watcher.content.document import Document


class Outline(Struct, frozen=True, gc=False):
    title: str
    h1: str
    description: str
    canonical: str | None
    links: tuple[str, ...]
    content_hash: str
    """A digest of the words of the content, without chrome and fields."""


def outline_of(document: Document) -> Outline:
    content = "\n".join([block.text for block in document.blocks if not block.chrome])
    return Outline(
        title=document.title,
        h1=document.h1,
        description=document.description,
        canonical=document.canonical,
        links=document.links,
        content_hash=hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32],
    )
