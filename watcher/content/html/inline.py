"""The text, links and pictures in a run of inline HTML, as lexbor serialises it.

That output is regular: values are in double quotes, and `<` and `>` occur only as tag brackets.
"""

from __future__ import annotations

import html
import re
from functools import lru_cache

from watcher.urls import resolve

TAG = re.compile(r"<[^>]*>")
UP_TO_HREF = r'(?: [^\s=>]*+="[^"]*+")*? href='
HREF = re.compile(rf'<a{UP_TO_HREF}"([^"]*+)"')
PICTURE = re.compile(r"<(?:img|iframe|video|audio|source|embed|object) [^>]*>")
CELL = re.compile(r"<t[dh](?: [^>]*)?>")
_ATTRIBUTE = re.compile(r' ([^\s=]+)="([^"]*)"')
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_CONTACT = re.compile(r"(mailto|tel|sms|ftp|magnet|webcal):", re.I)
_PIXEL = re.compile(r' (?:width|height)="[01](?:px)?"|display: ?none|visibility: ?hidden')
_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "data")


def escape(text: str) -> str:
    """As lexbor does, so that `unescape` undoes it."""
    return html.escape(text, quote=False).replace('"', "&quot;")


def unescape(text: str) -> str:
    if "&" not in text:
        return text
    text = text.replace("&nbsp;", " ").replace("&lt;", "<").replace("&gt;", ">")
    return text.replace("&quot;", '"').replace("&amp;", "&")


def text_of(markup: str) -> str:
    text = TAG.sub("", markup) if "<" in markup else markup
    text = (unescape(text) if "&" in text else text).strip()
    # No other kind of space is printable.
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def without_controls(text: str) -> str:
    return _CONTROL.sub("", text)


def attributes_of(tag: str) -> dict[str, str]:
    return {name: unescape(value) for name, value in _ATTRIBUTE.findall(tag)}


def picture_of(tag: str, addresses: Addresses) -> tuple[str, str] | None:
    """A picture's address and description; None for a tracking pixel or one with no address."""
    if _PIXEL.search(tag):
        return None
    attributes = attributes_of(tag)
    source = next((attributes[name] for name in _SOURCES if attributes.get(name)), "")
    address = addresses.page(source) if source else None
    if address is None:
        return None
    return address, " ".join(attributes.get("alt", "").split())


class Addresses:
    """Resolves the links of one page. Pages in one folder share the work."""

    def __init__(self, base: str) -> None:
        self.base = base
        self._folder = _resolve(base, "./") or base
        self._pages: dict[str, str | None] = {}

    def page(self, href: str) -> str | None:
        """Where a crawler would go."""
        href = href.partition("#")[0].strip()
        needs_whole_base = not href or href[0] in "?;" or href.endswith(":")
        return _resolve(self.base if needs_whole_base else self._folder, href)

    def link(self, href: str) -> str | None:
        """Where a reader would go; None for a script or a jump within the page."""
        path, _, fragment = href.strip().partition("#")
        if not path and not fragment.startswith(("/", "!")):
            return None
        page = self._pages.get(path) or self._pages.setdefault(path, self.page(path))
        if page is None:
            return path if _CONTACT.match(path) else None
        return f"{page}#{fragment}" if fragment else page


_resolve = lru_cache(maxsize=20_000)(resolve)
