"""What a capture says to search engines, besides its body."""

from msgspec import Struct

INDEXING_FIELDS = ("noindex", "canonical", "hreflang", "broken_links")


class IndexingHeaders(Struct, frozen=True):
    """From `X-Robots-Tag` and `Link`. Addresses are as they were written."""

    noindex: bool = False
    canonical: tuple[str, ...] = ()
    hreflang: tuple[tuple[str, str], ...] = ()
    """Each language, and its address."""


class BrokenLinks(Struct, frozen=True, omit_defaults=True):
    """A page's links to missing pages of its site."""

    broke: tuple[str, ...] = ()
    """Those that broke, or came, while the page was watched."""
    from_the_start: tuple[str, ...] = ()
    """Those that were broken when they were first checked. They are no change."""


NO_HEADERS = IndexingHeaders()
