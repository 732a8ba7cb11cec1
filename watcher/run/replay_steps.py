"""The pairs of stored captures on which settings can be tried."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from watcher.discovery.targets import watched_values
from watcher.records import Capture, Page
from watcher.store import pages, versions
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import page_key


@dataclass(frozen=True, eq=False)
class Step:
    page: Page
    before: Capture
    after: Capture
    run: int
    is_new_value: bool = False
    """For a target: whether `after` was accepted as a new value."""


def steps(store: Store, watch: StoredWatch, history: list[Capture]) -> Iterator[Step]:
    """Each capture of each page and target with the one before it. A second look is not a step."""
    requests = {value.id: value.request for value in watched_values(watch.settings)}
    by_id = {capture.id: capture for capture in history}
    by_key: dict[str, list[Capture]] = defaultdict(list)
    for capture in history:
        by_key[page_key(capture.url)].append(capture)
    for page in pages.load(store, watch.id):
        if not page.target:
            others = set(requests.values()) - {page.reference and page.reference.request}
            found = _by_run(page, [c for c in by_key[page.key] if c.request not in others])
        elif page.target in requests:
            own = [capture for capture in history if capture.request == requests[page.target]]
            found = _by_run(page, own) + _by_value(store, page, by_id)
        else:
            continue
        for step in found:
            if step.before.made_like(step.after) and step.before.body_hash != step.after.body_hash:
                yield step


def _by_run(page: Page, captures: list[Capture]) -> list[Step]:
    firsts: dict[int, Capture] = {}
    for capture in captures:
        firsts.setdefault(capture.run, capture)
    return [Step(page, before, after, after.run) for before, after in pairwise(firsts.values())]


def _by_value(store: Store, page: Page, by_id: dict[int, Capture]) -> list[Step]:
    return [
        Step(page, by_id[old.capture], by_id[new.capture], new.run, is_new_value=True)
        for old, new in pairwise(versions.of_page(store, page.id or 0))
        if old.capture in by_id and new.capture in by_id
    ]
