"""Reads a page's refresh to another address, from its `Refresh` header or its `<meta>`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from w3lib.html import get_meta_refresh

from watcher.content.formats import decode, extract
from watcher.content.html.selecting import Selectors
from watcher.content.html.shell import is_html
from watcher.errors import UnreadableError
from watcher.file_types import media_type
from watcher.records import Source
from watcher.urls import key_without_route, page_key, resolve

BY_REFRESH = "meta refresh"
"""As a reason in Scrapy's `redirect_reasons`."""
_HEAD_BYTES = 64 * 1024
_META = re.compile(rb"""equiv\s*=\s*["']?refresh""")
_MOST_CHARACTERS_OF_A_STUB = 400
_SECONDS_TO_READ_A_STUB = 15


@dataclass(frozen=True)
class Refresh:
    url: str
    delay: float
    page: Source

    def is_stub(self, *, at_any_delay: bool = False) -> bool:
        """Whether the page only says where to go. A real page may refresh when a session ends."""
        try:
            document = extract(self.page, Selectors()).document()
        except UnreadableError:
            return False
        if sum(len(block.text) for block in document.blocks) > _MOST_CHARACTERS_OF_A_STUB:
            return False
        return (
            at_any_delay or self.delay <= _SECONDS_TO_READ_A_STUB or document.links == (self.url,)
        )


def refresh_of(
    page: Source, header: str | None, ignore_tags: Iterable[str] = ("noscript",)
) -> Refresh | None:
    head = page.body[:_HEAD_BYTES].lower()  # Far quicker than `re.I`.
    has_meta = b"refresh" in head and _META.search(head)
    if not (header or has_meta) or not (is_html(page) or _is_a_few_words(page)):
        return None
    text, _ = decode(Source(page.body[:_HEAD_BYTES], page.url, page.content_type))
    # The header has the syntax of the element, and comes first.
    for html in (f'<meta http-equiv="refresh" content="{escape(header or "")}">', text):
        try:
            delay, to = get_meta_refresh(html, page.url, ignore_tags=("script", *ignore_tags))
        except ValueError:
            continue
        url = to and resolve("", to)
        if url and page_key(url) != key_without_route(page.url):
            return Refresh(url, delay or 0, page)
    return None


def _is_a_few_words(page: Source) -> bool:
    """Beside the header, a script may print nothing, or "Redirecting..." with no tags."""
    is_text = media_type(page.content_type) in ("text/html", "text/plain")
    return not page.body.strip() or (is_text and len(page.body) <= _MOST_CHARACTERS_OF_A_STUB)
