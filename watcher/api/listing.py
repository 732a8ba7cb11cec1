"""Filtering and sorting many watches, of which only a few are then described in full."""

from collections.abc import Sequence
from typing import NamedTuple

from watcher import clock
from watcher.api.health import describe_all
from watcher.config.credentials import shown_url, without_login
from watcher.config.schema import Settings
from watcher.records import Watch
from watcher.store import listing, secrets, watches
from watcher.store.database import Store, StorePath
from watcher.watches.due import is_overdue, schedule_error


class BriefWatch(NamedTuple):
    """Each field is as `Watch` has it."""

    id: str
    tags: list[str]
    unreviewed: int
    has_problem: bool


def brief_watches(*, db: StorePath = None) -> list[BriefWatch]:
    """All watches, oldest first."""
    with Store(db) as store:
        rows, now = listing.rows(store), clock.now()
        troubled = watches.with_ids(store, [row.timing.id for row in rows if row.has_trouble])
        problems = {watch.id: watch.has_problem for watch in describe_all(store, troubled)}
    return [
        BriefWatch(
            timing.id,
            tags,
            unreviewed,
            problems.get(timing.id, False)
            if has_trouble
            else bool(schedule_error(timing.schedule)) or is_overdue(timing, now),
        )
        for timing, tags, unreviewed, has_trouble in rows
    ]


def get_watches(ids: Sequence[str], *, db: StorePath = None) -> list[Watch]:
    """In the order of the ids. One that no longer exists is left out."""
    with Store(db) as store:
        found = {watch.id: watch for watch in describe_all(store, watches.with_ids(store, ids))}
    return [found[each] for each in ids if each in found]


def site_addresses(*, db: StorePath = None) -> dict[str, str]:
    """By id, each watch's address or its first target's, with no secret for a search to find."""
    with Store(db) as store:
        settings = {watch.id: watch.settings for watch in watches.every(store)}
        redactors = secrets.redactors(store, settings)

    def address(watch_id: str, own: Settings) -> str:
        if own.url:
            return redactors[watch_id].address(without_login(own.url))
        return shown_url(own.targets[0].url)

    return {watch_id: address(watch_id, own) for watch_id, own in settings.items()}
