"""Which stored changes are about some words, for a feed that is narrowed to them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from watcher.history.documents import DocumentCache
from watcher.records import Capture, Change, ChangeKind, Page, Version
from watcher.report.matching import Matcher, site_names
from watcher.store import captures, pages, search_index, versions, watches
from watcher.store.database import Store
from watcher.verdicts.site_text import SiteText


def mentioning(store: Store, changes: Sequence[Change], words: Sequence[str]) -> list[Change]:
    """The changes of each entry in which the parent or a part is about any of the words."""
    by_watch = defaultdict[str, list[Change]](list)
    for change in changes:
        by_watch[change.watch].append(change)
    found = {
        change.part_of or change.id
        for watch_id, own in by_watch.items()
        for change in _about(store, watch_id, own, words)
    }
    return [change for change in changes if (change.part_of or change.id) in found]


def _about(
    store: Store, watch_id: str, changes: list[Change], words: Sequence[str]
) -> Iterator[Change]:
    stored = pages.load(store, watch_id)
    names, runs = site_names(stored), defaultdict[int, list[Change]](list)
    for change in changes:
        runs[change.run].append(change)
    new_pages = []
    for run in runs.values():
        matcher = Matcher(run, words, names=names)
        for change in run:
            if matcher.reasons(change):
                yield change
            elif change.kind is ChangeKind.ADDED and not change.event:
                new_pages.append(change)
    if new_pages:
        # The change of a new page holds only its opening, so the page itself is read.
        site = _PastSiteText(store, watch_id, stored)
        matcher = Matcher((), words, site)
        yield from (x for x in new_pages if site.may_match(x, matcher) and matcher.reasons(x))


class _PastSiteText(SiteText):
    """Reads each page as it was when a change was found."""

    def __init__(self, store: Store, watch_id: str, stored: list[Page]) -> None:
        watch = watches.get(store, watch_id)
        super().__init__(DocumentCache(store, watch_id, watch.settings), stored, watch.memory.home)
        self._store = store

    def capture_of(self, page: Page, change: Change) -> Capture | None:
        version = self._version(page, change)
        return captures.get(self._store, version.capture) if version and version.capture else None

    def may_match(self, change: Change, matcher: Matcher) -> bool:
        """The text that is kept for search rules out most pages without a parse."""
        version = self._version(self.page_of(change), change)
        if version is None or version.capture is None:
            return False
        text = search_index.text_of(self._store, version.id)
        return not text or matcher.has_word(text)

    def _version(self, page: Page | None, change: Change) -> Version | None:
        return versions.at_run(self._store, page.id, change.run) if page and page.id else None
