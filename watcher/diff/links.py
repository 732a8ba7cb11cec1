"""Edits to a link alone, which the page's other links show to be noise."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import urlsplit

from watcher import urls
from watcher.noise.phrases import links_a_document
from watcher.records import Block, Document

REPEATED_LINK = "repeated-link"

_TOKEN = re.compile(r"(?<==)(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])[\w-]{16,}(?=&|$)")
_FEWEST_LINKS_WITH_A_TOKEN = 3


class PageLinks:
    def __init__(self, before: Document, after: Document, unchanged: Iterable[Block]) -> None:
        self._documents, self._unchanged = (before, after), unchanged

    def rule_between(self, old: Block, new: Block) -> str | None:
        is_same = (old.text, old.images, old.struck) == (new.text, new.images, new.struck)
        if not is_same or old.links == new.links:
            return None
        if not (old.links and new.links):
            return REPEATED_LINK if self._of_headings.issuperset(old.links + new.links) else None
        was, now = map(_without_tokens, (old, new), self._visitor_ids)
        return urls.SESSION if was == now and not links_a_document(new) else None

    @cached_property
    def _of_headings(self) -> set[str]:
        """Not those of buttons: "Apply" is often repeated, and losing one may be news."""
        return {link for b in self._unchanged if b.level and not b.chrome for link in b.links}

    @cached_property
    def _visitor_ids(self) -> list[set[str]]:
        """On each side, the tokens that links to several pages carry, whatever they are called."""
        found = []
        for document in self._documents:
            pages = defaultdict(set)
            for link in (link for block in document.blocks for link in block.links if "=" in link):
                parts = urlsplit(link)
                for token in _TOKEN.findall(parts.query):
                    pages[token].add((parts.netloc, parts.path))
            found.append({x for x, own in pages.items() if len(own) >= _FEWEST_LINKS_WITH_A_TOKEN})
        return found


def _without_tokens(block: Block, tokens: set[str]) -> list[str]:
    return [_TOKEN.sub(lambda found: found[0] * (found[0] not in tokens), x) for x in block.links]
