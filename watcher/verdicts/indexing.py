"""The edits of `noindex`, `canonical`, `hreflang` and `broken_links`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import structs
from w3lib.url import canonicalize_url

from watcher.records import Block, BlockKind, Capture, Difference, Document, Edit
from watcher.urls import fetch_address, origin_of, resolve

if TYPE_CHECKING:
    from watcher.verdicts.loader import DocumentLoader

_DEFAULT_PORT = re.compile(r"^(?:(http://[^/]+):80|(https://[^/]+):443)/")

Links = list[tuple[str, str]]
"""Each has a label, such as "de: ", and an address."""


def with_indexing_edits(
    difference: Difference, before: Capture, after: Capture, loader: "DocumentLoader"
) -> Difference:
    """A tag and a header say the same, so a move from one to the other is no edit."""
    sides = [(capture, loader.document(capture)) for capture in (before, after)]
    was, now = (_field("noindex", noindex_text(*side)) for side in sides)
    found = [Edit((), was, now)] if was != now else []
    for name in ("canonical", "hreflang") if loader.rules.seo else ():
        old, new = (_links(name, *side) for side in sides)
        if old != new and _relative(old, before) != _relative(new, after):
            blocks = _block(name, old, before, loader), _block(name, new, after, loader)
            found += [Edit((), *blocks)] if blocks[0].text != blocks[1].text else []
    return (
        replace(difference, edits=tuple(after_fields(difference.edits, found)))
        if found
        else difference
    )


def after_fields(edits: Sequence[Edit], more: Sequence[Edit]) -> list[Edit]:
    """The edits with more fields among them. Fields come first."""
    return sorted((*edits, *more), key=lambda e: not (e.new and e.new.kind is BlockKind.FIELD))


def noindex_text(capture: Capture, document: Document) -> str:
    return "true" if document.noindex or capture.indexing.noindex else "false"


def newly_broken(before: Capture | None, after: Capture) -> list[Edit]:
    """An edit for each link, so that one in a menu is told once for all its pages."""
    known = set(before.broke if before else ())
    links = (url for url in after.broke if url not in known)
    return [Edit((), _field("broken_links", ""), _field("broken_links", url)) for url in links]


def as_the_sites(edits: Iterable[Edit], texts: Sequence[str]) -> Iterator[Edit]:
    """Labels the fields that every page has as chrome, which is the site's however small it is."""
    for edit in edits:
        old, new = edit.old, edit.new
        if old and new and new.slot in ("noindex", "broken_links") and new.text in texts:
            old, new = (structs.replace(block, chrome="site") for block in (old, new))
        yield replace(edit, old=old, new=new)


def _field(name: str, text: str) -> Block:
    return Block(BlockKind.FIELD, text, slot=name)


def _links(name: str, capture: Capture, document: Document) -> Links:
    if name == "canonical":
        written = [("", href) for href in (document.canonical, *capture.indexing.canonical) if href]
    else:
        pairs = (*document.hreflang, *capture.indexing.hreflang)
        written = [(f"{language}: ", href) for language, href in pairs]
    resolved = ((label, resolve(capture.url, href)) for label, href in written)
    return sorted({(label, _spelled(url)) for label, url in resolved if url})


def _spelled(url: str) -> str:
    """Unlike in a page's key, https, www and a last slash count: they do for search engines."""
    return _DEFAULT_PORT.sub(r"\1\2/", canonicalize_url(fetch_address(url)))


def _relative(links: Links, capture: Capture) -> set[tuple[str, str]]:
    """Equal for links that followed their page, or its site, to a new address."""
    own, root = _spelled(capture.url), f"{origin_of(capture.url)}/"
    return {(label, "" if url == own else url.replace(root, "/", 1)) for label, url in links}


def _block(name: str, links: Links, capture: Capture, loader: "DocumentLoader") -> Block:
    """Its `owner` lacks the page's own path, so that it is equal on pages with the same edit."""
    path = _spelled(capture.url).removeprefix(origin_of(capture.url))
    lines = [label + loader.redactor.address(url) for label, url in links]
    pattern = (line.removesuffix(path) + "*" * line.endswith(path) for line in lines)
    return Block(BlockKind.FIELD, "\n".join(lines), slot=name, owner="\n".join(pattern))
