"""What a watch's pages and targets hold now, which conditions need beyond a change itself."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from watcher.errors import UnreadableError
from watcher.records import Change, Fact, Page
from watcher.urls import key_among, page_key
from watcher.verdicts.listings import listing_of
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.policy import WatchedValue


class Content:
    """The methods may raise UnreadableError. `earlier` has the pages as the run found them."""

    def __init__(
        self,
        loader: DocumentLoader,
        pages: Iterable[Page],
        targets: Iterable[WatchedValue],
        earlier: Iterable[Page] = (),
    ) -> None:
        self._loader, self._earlier = loader, earlier
        self.targets = {each.id: each for each in targets}
        live = [page for page in pages if page.live_reference]
        self.pages = {page.key: page for page in live if not page.target}
        self.target_pages = {page.target: page for page in live if page.target in self.targets}
        self._listed: dict[str, dict[tuple[str | None, str], Sequence[Fact]]] = {}

    def page_of(self, change: Change) -> Page:
        if change.event:
            page = self.target_pages.get(change.event["watcherId"])
        else:
            page = self.pages.get(key_among(change.url, self.pages))
        if page is None:
            raise UnreadableError("the page is no longer there")
        return page

    def facts(self, page: Page) -> Sequence[Fact]:
        assert page.reference
        if not page.target:
            return self._loader.document(page.reference).facts
        target = self.targets[page.target]
        return self._loader.value_facts(page.reference, target.selection, target.label)

    def text(self, page: Page) -> str:
        assert page.reference
        if page.target:
            return (
                self._loader.value(page.reference, self.targets[page.target].selection).text or ""
            )
        blocks = self._loader.document(page.reference).blocks
        return "\n".join(block.text for block in blocks if not block.chrome)

    def listed_before(self, change: Change, fact: Fact) -> Sequence[Fact]:
        """What any page of the change's listing said of the fact's product before the run."""
        listing = listing_of(page_key(change.url))
        if listing not in self._listed:
            found = self._listed[listing] = {}
            for page in self._listings[listing]:
                own = defaultdict(list)
                for each in self.facts(page):
                    own[each.url, each.product].append(each)
                found.update(own)
        return self._listed[listing].get((fact.url, fact.product), ())

    @cached_property
    def _listings(self) -> defaultdict[str, list[Page]]:
        listings = defaultdict(list)
        for page in self._earlier:
            if page.live_reference:
                listings[listing_of(page.key)].append(page)
        return listings
