"""The text of added pages, for a receiver's `match`. A change holds only part of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.records import Capture, Change, Page


class AddedPages:
    def __init__(self, reader: DocumentCache, pages: Iterable[Page], home: Capture | None) -> None:
        self._reader, self._pages, self._home = reader, pages, home

    def text(self, change: Change) -> Iterator[str]:
        """All of the page, less the site's own furniture. Raises UnreadableError."""
        capture = self._captures.get(change.url)
        if capture is None:
            raise UnreadableError("the page is no longer there")
        for block in self._reader.document(capture).blocks:
            if not block.chrome and not (block.menu_like and block.text in self._home_text):
                yield block.text

    @cached_property
    def _captures(self) -> dict[str, Capture]:
        pages = (page for page in self._pages if not page.target)
        return {page.reference.url: page.reference for page in pages if page.reference}

    @cached_property
    def _home_text(self) -> set[str]:
        blocks = self._reader.document(self._home).blocks if self._home else ()
        return {block.text for block in blocks}
