"""What a receiver's `match` needs to know of the site, beyond the changes."""

from collections.abc import Iterable
from functools import cached_property

from watcher.content.html.inline import text_of
from watcher.content.patterns import deferred
from watcher.errors import UnreadableError
from watcher.records import Block, Change, Document, Format, Page
from watcher.urls import key_among, page_key
from watcher.verdicts.loader import DocumentLoader

_LINK = deferred(r"(?s)<a\b.*?(?:</a>|$)")
_PAGES_COMPARED = 3


class SiteText:
    """The methods raise UnreadableError for a page that cannot be read."""

    def __init__(self, loader: DocumentLoader, pages: Iterable[Page], home_url: str | None) -> None:
        self._loader, self._given = loader, pages
        self._home = page_key(home_url) if home_url else None
        self._texts: dict[str, list[str]] = {}

    @cached_property
    def pages(self) -> dict[str, Page]:
        return {page.key: page for page in self._given if page.reference and not page.target}

    def is_pdf(self, change: Change) -> bool:
        page = self.pages.get(key_among(change.url, self.pages))
        return bool(page and not _is_html(page) and self._document(page.key).format is Format.PDF)

    def own_text(self, change: Change) -> list[str]:
        """The page without its chrome, and without the links that speak for other pages."""
        document = self._document(key_among(change.url, self.pages))
        return [self._own_words(block) for block in document.blocks if not block.chrome]

    def shared_text(self, change: Change) -> list[list[str]]:
        """The start page and a few others. What all of them say is the site's, such as a ticker."""
        own = key_among(change.url, self.pages)
        return [self._text(key) for key in self._sample if key != own][:_PAGES_COMPARED]

    @cached_property
    def _sample(self) -> list[str]:
        pages = [key for key, page in self.pages.items() if page.was_read and _is_html(page)]
        # The shortest addresses are the site's sections, which share little but its frame.
        return sorted(pages, key=lambda key: (key != self._home, len(key)))[: _PAGES_COMPARED + 1]

    def _text(self, key: str) -> list[str]:
        if key not in self._texts:
            self._texts[key] = [self._own_words(block) for block in self._document(key).blocks]
        return self._texts[key]

    def _own_words(self, block: Block) -> str:
        if block.level or not any(key_among(to, self.pages) in self.pages for to in block.links):
            return block.text
        return text_of(_LINK.sub(" ", block.markup))

    def _document(self, key: str) -> Document:
        if (page := self.pages.get(key)) is None or page.reference is None:
            raise UnreadableError("the page is no longer there")
        return self._loader.document(page.reference)


def _is_html(page: Page) -> bool:
    return bool(page.reference and "html" in page.reference.content_type)
