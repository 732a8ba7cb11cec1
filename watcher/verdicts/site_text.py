"""What a receiver's `match` needs to know of the site, beyond the changes."""

from collections.abc import Iterable
from functools import cached_property

from watcher.content.html.inline import text_of
from watcher.content.patterns import deferred
from watcher.errors import UnreadableError
from watcher.records import Block, Capture, Change, Document, Format, Page
from watcher.urls import key_among, page_key
from watcher.verdicts.loader import DocumentLoader

_LINK = deferred(r"(?s)<a\b.*?(?:</a>|$)")
_PAGES_COMPARED = 3


class SiteText:
    """The methods raise UnreadableError for a page that cannot be read."""

    def __init__(self, loader: DocumentLoader, pages: Iterable[Page], home_url: str | None) -> None:
        self._loader, self._given = loader, pages
        self._home = page_key(home_url) if home_url else None
        self._texts: dict[Capture, list[str]] = {}

    @cached_property
    def pages(self) -> dict[str, Page]:
        return {page.key: page for page in self._given if page.reference and not page.target}

    def page_of(self, change: Change) -> Page | None:
        return self.pages.get(key_among(change.url, self.pages))

    def capture_of(self, page: Page, change: Change) -> Capture | None:
        """The page when the change was found. In a run, that is its reference."""
        return page.reference

    def is_pdf(self, change: Change) -> bool:
        page = self.page_of(change)
        return bool(page and not _is_html(page) and self._document(change).format is Format.PDF)

    def own_text(self, change: Change) -> list[str]:
        """The page without its chrome, and without the links that speak for other pages."""
        return [self._own_words(b) for b in self._document(change).blocks if not b.chrome]

    def shared_text(self, change: Change) -> list[list[str]]:
        """The start page and a few others. What all of them say is the site's, such as a ticker."""
        own = self.page_of(change)
        others = (self.capture_of(page, change) for page in self._sample if page is not own)
        return [self._text(capture) for capture in others if capture][:_PAGES_COMPARED]

    @cached_property
    def _sample(self) -> list[Page]:
        pages = [page for page in self.pages.values() if page.was_read and _is_html(page)]
        # The shortest addresses are the site's sections, which share little but its frame.
        pages.sort(key=lambda page: (page.key != self._home, len(page.key)))
        return pages[: _PAGES_COMPARED + 1]

    def _text(self, capture: Capture) -> list[str]:
        if capture not in self._texts:
            self._texts[capture] = list(map(self._own_words, self._loader.document(capture).blocks))
        return self._texts[capture]

    def _own_words(self, block: Block) -> str:
        if block.level or not any(key_among(to, self.pages) in self.pages for to in block.links):
            return block.text
        return text_of(_LINK.sub(" ", block.markup))

    def _document(self, change: Change) -> Document:
        page = self.page_of(change)
        if (capture := self.capture_of(page, change) if page else None) is None:
            raise UnreadableError("the page is no longer there")
        return self._loader.document(capture)


def _is_html(page: Page) -> bool:
    return bool(page.reference and "html" in page.reference.content_type)
