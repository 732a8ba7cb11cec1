"""What lists of watches show, read for all of them in one query."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import msgspec

from watcher.records import Presence, RunRecord, Summary
from watcher.store.codec import to_json
from watcher.store.database import Store
from watcher.store.review import UNREAD_OF_WATCH

_WITH_NEWEST_RUN = (
    "watches LEFT JOIN placements p ON p.watch = id LEFT JOIN runs r"
    " ON r.watch = id AND r.run = (SELECT max(run) FROM runs WHERE watch = id)"
)
_INTERRUPTED = "(r.run NOT NULL AND (r.summary IS NULL OR r.stopped_by IS 'cancelled'))"
_TIMING = (
    "id, json_extract(settings, '$.schedule'), json_extract(settings, '$.paused') IS 1, created_at,"
    " p.node, iif(p.node IS NULL, r.started_at, p.dispatched_at),"
    f" p.node IS NULL AND {_INTERRUPTED}"
)
_HAS_INCIDENTS = "EXISTS (SELECT 1 FROM incidents WHERE watch = id)"
_summary = msgspec.json.Decoder(Summary, strict=False).decode


class Timing(NamedTuple):
    """What decides when a watch is due."""

    id: str
    schedule: str | None
    paused: bool
    created_at: str
    node: str | None
    started_at: str | None
    """When it was last run, or dispatched if it lives on a node."""
    was_interrupted: bool


class Row(NamedTuple):
    """Enough to filter and sort by."""

    timing: Timing
    tags: list[str]
    unreviewed: int
    has_trouble: bool
    """Without trouble, only its schedule can make a watch unhealthy."""


class Details(NamedTuple):
    timing: Timing
    newest_run: RunRecord | None
    """Its secrets are not hidden yet."""
    pages: int
    unreviewed: int
    dispatch_error: str | None
    has_incidents: bool
    has_messages: bool


def _select(
    store: Store, columns: str, ids: Collection[str] | None
) -> Iterator[tuple[Timing, tuple[Any, ...]]]:
    """Oldest first. None stands for all watches."""
    where = "" if ids is None else "WHERE id IN (SELECT value FROM json_each(?))"
    sql = f"SELECT {_TIMING}{columns} FROM {_WITH_NEWEST_RUN} {where} ORDER BY watches.rowid"
    size = len(Timing._fields)
    for row in store.execute(sql, [] if ids is None else [to_json(ids)]).fetchall():
        yield Timing._make(row[:size]), row[size:]


def timings(store: Store, ids: Collection[str] | None = None) -> list[Timing]:
    return [timing for timing, _ in _select(store, "", ids)]


def rows(store: Store) -> list[Row]:
    columns = (
        f", coalesce(json_extract(settings, '$.tags'), '[]'), ({UNREAD_OF_WATCH}),"
        f" p.error NOT NULL OR r.error NOT NULL OR {_INTERRUPTED} OR {_HAS_INCIDENTS}"
        " OR r.run NOT NULL AND r.finished_at IS NULL"
    )
    return [
        Row(timing, msgspec.json.decode(tags), unreviewed, has_trouble)
        for timing, (tags, unreviewed, has_trouble) in _select(store, columns, None)
    ]


def details(store: Store, ids: Collection[str]) -> dict[str, Details]:
    columns = (
        ", r.run, r.started_at, r.finished_at, r.summary, (SELECT count(*) FROM page_states"
        f" WHERE watch = watches.id AND presence = '{Presence.LIVE}' AND status NOT NULL),"
        f" ({UNREAD_OF_WATCH}), p.error, {_HAS_INCIDENTS},"
        " EXISTS (SELECT 1 FROM outbox WHERE watch = id)"
    )
    found = {}
    for timing, (run, started_at, finished_at, summary, *rest) in _select(store, columns, ids):
        newest = run and RunRecord(
            run=run,
            started_at=started_at,
            finished_at=finished_at,
            summary=_summary(summary) if summary else None,
        )
        found[timing.id] = Details(timing, newest, *rest)
    return found


def newest_runs(
    store: Store, ids: Collection[str] | None
) -> Iterator[tuple[Timing, tuple[int | None, str | None]]]:
    """The number of each watch's newest run, and when it ended."""
    return _select(store, ", r.run, r.finished_at", ids)


def runs_by_outcome(store: Store) -> dict[str, dict[str, int]]:
    outcome = "iif(stopped_by = 'cancelled', 'cancelled', iif(error NOT NULL, 'failed', 'ok'))"
    return _counts(store, outcome, "runs WHERE finished_at NOT NULL")


def pages_by_status(store: Store) -> dict[str, dict[str, int]]:
    return _counts(store, "status", "pages")


def changes_by_kind(store: Store) -> dict[str, dict[str, int]]:
    return _counts(store, "kind", "changes")


def _counts(store: Store, key: str, source: str) -> dict[str, dict[str, int]]:
    """By watch, then by the key. A watch that has none gives an empty table."""
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    sql = f"SELECT watch, {key}, count(*) FROM {source} GROUP BY 1, 2"
    for watch_id, name, count in store.execute(sql):
        counts[watch_id][name] = count
    return counts


def last_successes(store: Store) -> dict[str, str | None]:
    """When each watch's last run that did not fail ended."""
    return dict(
        store.execute(
            "SELECT id, (SELECT finished_at FROM runs WHERE watch = id AND finished_at NOT NULL"
            " AND error IS NULL AND stopped_by IS NOT 'cancelled' ORDER BY run DESC LIMIT 1)"
            " FROM watches"
        )
    )
