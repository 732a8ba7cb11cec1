"""The fetches that a run makes for its targets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container

from watcher.content.selectors import select
from watcher.discovery.targets import WatchedValue
from watcher.errors import UnreadableError
from watcher.records import Capture, Fetch, FetchResult, Page, Source
from watcher.run.validators import may_send_validators


class TargetChecks:
    def __init__(
        self, values: list[WatchedValue], stored: list[Page], run: int, slow: Container[str] = ()
    ) -> None:
        """`slow` has the ids of those that held up the last run."""
        self.values = values
        old_ids = {page: page.target for page in stored}
        self.pages, self.retired = _pages_for(values, stored)
        self.new_ids = {old: page.target for page, old in old_ids.items() if old != page.target}
        self._slow = slow
        self.looks: dict[str, list[FetchResult]] = defaultdict(list)
        """By request, one for each check."""
        self._run = run
        self._sharing: dict[str, list[WatchedValue]] = defaultdict(list)
        for value in values:
            self._sharing[value.request].append(value)

    def fetches(self, *, slow: bool | None = None) -> list[Fetch]:
        """One check of every target, the longest unchecked first, in case time runs out."""
        waiting = sorted(self._sharing.values(), key=lambda own: self.pages[own[0]].seen_at or "")
        return [self._fetch(own) for own in waiting if slow in (None, own[0].id in self._slow)]

    def _fetch(self, sharing: list[WatchedValue]) -> Fetch:
        first = sharing[0]
        pages = [self.pages[value] for value in sharing]
        this_run = [look.capture for look in self.looks[first.request] if look.capture]
        stored = [c for p in pages for c in (p.reference, p.candidate) if c]
        known: Capture | None = (
            this_run[-1]
            if this_run
            else max((c for c in stored if c.request == first.request), key=_id, default=None)
        )
        return Fetch(
            first.request,
            first.url,
            first.request,
            known=known,
            conditional=first.target.method == "GET"
            and known is not None
            and known.url == first.url
            and (bool(this_run) or may_send_validators(pages[0], self._run)),
            headers=first.headers,
            for_target=True,
            method=first.target.method,
            body=first.target.body,
            wait_for=first.wait_for,
            was_rendered=bool(known and known.rendered),
            built_from=pages[0].memory.built_from if known and known.rendered else (),
        )

    def record(self, fetch: Fetch, look: FetchResult) -> None:
        self.looks[fetch.request].append(look)

    def are_all_in(self, fetch: Fetch, source: Source) -> bool:
        """Whether the page as served holds every value that this fetch is for."""
        selections = [value.selection for value in self._sharing[fetch.request]]
        try:
            return all(each.selector and select(source, each) for each in selections)
        except UnreadableError:
            return False


def asks_alike(page: Page, value: WatchedValue) -> bool:
    """Whether the page's reference answers the same question, if with other headers."""
    is_same = page.reference is not None and page.reference.request == value.request
    return is_same or page.memory.payload == value.payload


def _id(capture: Capture) -> int:
    return capture.id


def _pages_for(
    values: list[WatchedValue], stored: list[Page]
) -> tuple[dict[WatchedValue, Page], list[Page]]:
    """A target whose selector was edited has a new id, and takes over the page of the old one."""
    unclaimed = {(page.key, page.target): page for page in stored}
    found = {value: unclaimed.pop((value.key, value.id), None) for value in values}
    pages = {}
    for value, page in found.items():
        if page is None:
            orphans = [
                orphan
                for orphan in unclaimed.values()
                if orphan.status and orphan.key == value.key and asks_alike(orphan, value)
            ]
            orphans.sort(key=lambda orphan: orphan.title != value.label)
            page = unclaimed.pop((orphans[0].key, orphans[0].target)) if orphans else None
        pages[value] = page or Page(value.key, value.url)
        pages[value].target, pages[value].url, pages[value].title = value.id, value.url, value.label
    return pages, list(unclaimed.values())
