"""A page's versions at every address that it has had, and the times that it went and came back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from watcher.records import ChangeKind, Record, Version
from watcher.store import timelines, versions
from watcher.store.database import Store
from watcher.store.timelines import PageRuns, PresenceChange
from watcher.urls import key_among, possible_keys

_KINDS: dict[str, Literal["removed", "moved", "returned"]] = {
    ChangeKind.REMOVED: "removed",
    ChangeKind.MOVED: "moved",
    ChangeKind.ADDED: "returned",
}


@dataclass(frozen=True, kw_only=True)
class PageEvent(Record):
    """A run found that the page was removed, had moved, or was back."""

    kind: Literal["removed", "moved", "returned"]
    at: str
    run: int
    url: str
    to: str | None


class Period(NamedTuple):
    """A time for which a version was on its page. One that was removed and came back has two."""

    version: int
    first_seen: str
    last_seen: str
    follows: int | None
    """The version that it replaced, unless the page was gone in between."""


class Timelines:
    """The timelines of one watch. A page that moved shares one with its new address."""

    def __init__(self, store: Store, watch_id: str) -> None:
        self._store = store
        told = timelines.presence_changes(store, watch_id)
        urls = {url for change in told for url in (change.url, change.to) if url}
        keys = [key for url in urls for key in possible_keys(url)]
        by_key = timelines.pages_with_versions(store, watch_id, keys)
        pages = {url: page for url in urls if (page := by_key.get(key_among(url, by_key)))}
        self._told: dict[int, list[PresenceChange]] = defaultdict(list)
        for change in told:
            page = pages.get(change.url)
            if page and page.first_run < change.run:
                self._told[page.id].append(change)
        self._shared: dict[int, list[int]] = {}
        self._followed: set[PresenceChange] = set()
        self._follow([each for each in told if each.url in pages and each.to in pages], pages)
        for old, new in timelines.host_moves(store, watch_id):
            self._join(old, new)

    def _follow(self, moves: list[PresenceChange], pages: dict[str, PageRuns]) -> None:
        """Join moved pages. Skip a redirect to an existing page, and one that has been undone."""
        last_arrival = {pages[move.to or ""].id: move.run for move in moves}
        taken = set()
        for move in moves:
            old, new = pages[move.url], pages[move.to or ""]
            is_successor = new.first_run >= move.run or new.id in self.pages(old.id)
            has_returned = (old.is_live and last_arrival.get(old.id, 0) <= move.run) or any(
                each.kind == ChangeKind.ADDED and each.run > move.run for each in self._told[old.id]
            )
            if is_successor and not has_returned and (new.id, move.run) not in taken:
                taken.add((new.id, move.run))
                self._followed.add(move)
                self._join(old.id, new.id)

    def _join(self, old: int, new: int) -> None:
        joined = sorted({*self.pages(old), *self.pages(new)})
        self._shared.update(dict.fromkeys(joined, joined))

    def pages(self, page_id: int) -> list[int]:
        return self._shared.get(page_id) or [page_id]

    def is_unbroken(self, page_id: int) -> bool:
        """Whether the page has always been there, at one address."""
        return page_id not in self._shared and not self._told.get(page_id)

    def versions(self, page_id: int) -> list[Version]:
        """Oldest first. People know a version by its place in this list, counted from 1."""
        found = (
            each for page in self.pages(page_id) for each in versions.of_page(self._store, page)
        )
        return sorted(found, key=lambda version: version.id)

    def events(self, own: Sequence[Version], place: int) -> list[PageEvent]:
        """What happened between this version and the next."""
        return [
            PageEvent(kind=_KINDS[each.kind], at=each.at, run=each.run, url=each.url, to=each.to)
            for each in self._after(own, place)
        ]

    def absences(self, page_id: int) -> list[PresenceChange]:
        """When the page was removed and came back. Moves within its timeline do not count."""
        told = (each for page in self.pages(page_id) for each in self._told.get(page, ()))
        return [each for each in told if each not in self._followed]

    def _after(self, own: Sequence[Version], place: int) -> list[PresenceChange]:
        version, last_run = own[place], own[place + 1].run if place + 1 < len(own) else None
        told = (each for page in self.pages(version.page) for each in self._told.get(page, ()))
        found = (e for e in told if version.run < e.run and (last_run is None or e.run <= last_run))
        return sorted(found, key=lambda change: change.run)

    def periods(self, page_id: int) -> list[Period]:
        own, found = self.versions(page_id), []
        follows = None
        for place, version in enumerate(own):
            start: str | None = version.captured_at
            for change in self._after(own, place):
                if change.kind == ChangeKind.ADDED:
                    is_replaced = place + 1 < len(own) and own[place + 1].run == change.run
                    start = start or (None if is_replaced else change.at)
                elif start and change not in self._followed:
                    end = min(version.last_seen, change.run_before_at)
                    found.append(Period(version.id, start, max(start, end), follows))
                    start = follows = None
            if start:
                found.append(Period(version.id, start, max(start, version.last_seen), follows))
                follows = version.id
        return found
