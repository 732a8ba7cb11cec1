"""Long lists, a screenful at a time."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, TypeVar

from watcher import clock
from watcher.errors import NotFoundError
from watcher.records import Change, ChangeKind, PageRow, PageStatus, RunRecord
from watcher.store import changes, pages, runs
from watcher.store.changes import ChangeFilter
from watcher.store.database import Store, StorePath

ItemT = TypeVar("ItemT")


@dataclass(frozen=True)
class Screenful(Generic[ItemT]):
    items: list[ItemT]
    has_more: bool


def _screenful(found: list[ItemT], size: int) -> Screenful[ItemT]:
    return Screenful(found[:size], len(found) > size)


def newest_changes(
    watch_id: str | None,
    size: int,
    *,
    before: int | None = None,
    kind: ChangeKind | None = None,
    run: int | None = None,
    db: StorePath = None,
) -> Screenful[Change]:
    """Newest first. Older pages that were read for the first time are not news, and left out."""
    selection = ChangeFilter(watch=watch_id, before=before, kind=kind, run=run, backfill=False)
    with Store(db) as store:
        return _screenful(changes.newest(store, selection, size + 1)[::-1], size)


def get_change(watch_id: str, cursor: int, *, db: StorePath = None) -> Change:
    with Store(db) as store:
        selection = ChangeFilter(watch=watch_id, after=cursor - 1, before=cursor + 1)
        for change in changes.oldest(store, selection):
            return change
    raise NotFoundError(f"The watch {watch_id!r} has no change {cursor}.")


def activity(watch_id: str, days: int, *, db: StorePath = None) -> dict[date, int]:
    """The number of changes on each of the last days, oldest first."""
    dates = [clock.now().date() - timedelta(days=back) for back in reversed(range(days))]
    with Store(db) as store:
        counts = changes.per_day(store, watch_id, dates[0].isoformat())
    return {day: counts.get(day.isoformat(), 0) for day in dates}


def some_pages(
    watch_id: str,
    size: int,
    offset: int,
    *,
    status: PageStatus | None = None,
    text: str = "",
    db: StorePath = None,
) -> Screenful[PageRow]:
    with Store(db) as store:
        return _screenful(pages.some_rows(store, watch_id, status, text, size + 1, offset), size)


def page_counts(watch_id: str, *, db: StorePath = None) -> dict[PageStatus, int]:
    with Store(db) as store:
        return pages.count_by_status(store, watch_id)


def newest_runs(
    watch_id: str, size: int, offset: int, *, db: StorePath = None
) -> Screenful[RunRecord]:
    with Store(db) as store:
        return _screenful(runs.recent(store, watch_id, size + 1, offset), size)
