"""Marking changes as read, and the queue of those that are not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from watcher import clock
from watcher.api.changes import check_cursor
from watcher.errors import NotFoundError, UsageError
from watcher.records import Change, Record, Watch
from watcher.report.entries import entries, newest_first
from watcher.report.safety import one_line, printable
from watcher.store import changes, review, watches
from watcher.store.changes import ChangeFilter
from watcher.store.database import Store, StorePath
from watcher.store.review import Scope

MAX_NOTE = 2000
_IDS_LISTED = 5


@dataclass(frozen=True)
class Reviewed(Record):
    entries: int
    """How many were marked. A change and its parts are one."""
    at: str


@dataclass(frozen=True)
class Queue:
    entries: list[Change]
    total: int
    through: int
    """The cursor of the last change that had arrived."""


def review_changes(
    ids: Sequence[str] = (),
    *,
    all: bool = False,
    note: str | None = None,
    undo: bool = False,
    watch: str | None = None,
    tags: Sequence[str] = (),
    through: int | None = None,
    reviewed_at: str | None = None,
    db: StorePath = None,
) -> Reviewed:
    """Mark changes as read, each with its whole entry. With `undo`, as unread and without a note.

    An id may be a unique prefix; if one is wrong, nothing is marked. The cursor `through` skips
    later changes. `reviewed_at` limits `undo` to the marks that were made at that time.
    """
    if bool(ids) == all:
        raise UsageError("Say what to review: either the ids of changes, or all.")
    if undo and note:
        raise UsageError("An unread change has no note; give a note or undo, not both.")
    if note and len(note) > MAX_NOTE:
        raise UsageError(f"The note is too long; keep it to {MAX_NOTE:,} characters.")
    check_cursor(through)
    now = clock.stamp()
    with Store(db) as store:
        scope = _scope(store, watch, tags)
        given = [ids] if isinstance(ids, str) else ids
        named = [resolve_id(store, each, scope)[1] for each in given]
        scope = replace(scope, entries=named or None, through=through)
        if undo:
            return Reviewed(review.unmark(store, replace(scope, reviewed_at=reviewed_at)), now)
        return Reviewed(review.mark(store, scope, now, note and printable(note).strip()), now)


def resolve_id(store: Store, typed: str, scope: Scope | None = None) -> tuple[str, str]:
    """From a change's id or a unique prefix: its whole id, and that of its entry."""
    # A feed spells it as a URN.
    prefix = typed.strip().lower().removeprefix("urn:uuid:")
    is_id = re.fullmatch("[0-9a-z-]+", prefix)
    found = review.entries_by_prefix(store, prefix, scope or Scope(), _IDS_LISTED) if is_id else {}
    if not found:
        raise NotFoundError(
            f"There is no change {one_line(typed, 60)!r}; `watcher changes` shows the ids."
        )
    if len(found) > 1:
        raise UsageError(
            f"Several changes have an id that starts with {prefix}, such as {', '.join(found)}; "
            "give more of it."
        )
    return found.popitem()


def review_queue(
    watch: str | None, tags: Sequence[str], limit: int, offset: int = 0, *, db: StorePath = None
) -> Queue:
    """Some of the unread entries, oldest first."""
    with Store(db) as store:
        through = changes.last_cursor(store) or 0
        scope = replace(_scope(store, watch, tags), through=through)
        unread = review.unread_entries(store, scope, offset + limit)[offset:]
        return Queue(_load(store, unread), review.count_unread(store, scope), through)


def recent_entries(
    shown: Sequence[Watch], limit: int, *, db: StorePath = None
) -> dict[str, tuple[list[Change], int]]:
    """Each watch's newest unread entries, and how many more it has.

    If a watch has no unread entries, its newest read ones are used.
    """
    with Store(db) as store:
        return {watch.id: _recent_entries(store, watch, limit) for watch in shown}


def _recent_entries(store: Store, watch: Watch, limit: int) -> tuple[list[Change], int]:
    if total := watch.unreviewed:
        keys = review.unread_entries(store, Scope(watches=[watch.id]), limit, "DESC")
        found = _load(store, keys[::-1])
    else:
        total = sum(changes.per_day(store, watch.id, since="").values())
        selection = ChangeFilter(watch=watch.id, backfill=False)
        found = entries(changes.newest_entries(store, selection, limit))
    return list(newest_first(found)), total - len(found)


def _load(store: Store, keys: list[tuple[str, str]]) -> list[Change]:
    filters = (ChangeFilter(watch=watch_id, id=entry_id) for watch_id, entry_id in keys)
    parents = [change for each in filters for change in changes.oldest(store, each)]
    return entries(changes.with_parts(store, parents))


def _scope(store: Store, watch: str | None, tags: Sequence[str]) -> Scope:
    ids = [watches.get(store, watch).id] if watch else None
    if tags:
        ids = [w.id for w in watches.with_tags(store, tags) if not watch or w.id == watch]
    return Scope(watches=ids)
