"""Changes, in the order of their cursors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from watcher.records import Change, ChangeKind
from watcher.store import digests, secrets
from watcher.store.codec import from_row, to_json, to_row
from watcher.store.database import Store

_JSON_COLUMNS = ("fields", "sections", "items", "facts", "pages", "event")
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True, kw_only=True)
class ChangeFilter:
    watch: str | None = None
    watches: Sequence[str] | None = None
    id: str | None = None
    url: str | None = None
    after: int | None = None
    before: int | None = None
    since: str | None = None
    kind: ChangeKind | None = None
    backfill: bool | None = None
    run: int | None = None
    is_part: bool | None = None
    unreviewed: bool = False
    entry_kind: ChangeKind | None = None
    """The kind of the change, or of one of its parts."""
    topic: str | None = None
    """A pattern in which `*` is any text. Only changes that have an event match."""
    digest: str | None = None
    """Only those that wait for this digest."""
    redacted: bool = True
    """False only to match changes with stored pages, whose addresses may hold secrets."""

    def where(self) -> tuple[str, list[Any]]:
        among = None if self.watches is None else to_json(self.watches)
        tests = {
            "watch = ?": self.watch,
            "watch IN (SELECT value FROM json_each(?))": among,
            "id = ?": self.id,
            "url = ?": self.url,
            "cursor > ?": self.after,
            "detected_at >= ?": self.since,
            "cursor < ?": self.before,
            "kind = ?": self.kind,
            "backfill = ?": self.backfill,
            "run = ?": self.run,
            "cursor IN (SELECT cursor FROM digest_changes WHERE digest = ?)": self.digest,
            "(part_of NOT NULL) = ?": self.is_part,
            "reviewed_at IS NULL AND +backfill = ?": False if self.unreviewed else None,
            "? IN (SELECT changes.kind UNION ALL"
            " SELECT kind FROM changes part WHERE part.part_of = changes.id)": self.entry_kind,
            "json_extract(event, '$.topic') GLOB ?": self.topic and self.topic.replace("[", "[[]"),
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


def add(store: Store, changes: Iterable[Change]) -> None:
    with store.transaction():
        before = last_cursor(store) or 0
        store.table("changes").insert_all(to_row(change, cursor=None) for change in changes)
        digests.enqueue(store, before)


def oldest(store: Store, wanted: ChangeFilter, limit: int | None = None) -> list[Change]:
    """The first `limit` changes that pass the filter, oldest first."""
    return _select(store, wanted, "ASC", limit)


def stream(store: Store, wanted: ChangeFilter) -> Iterator[Change]:
    """As `oldest`, but only a few are in memory at a time."""
    rows = store.table("changes").rows_where(*wanted.where(), "cursor")
    while batch := _from_rows(store, islice(rows, _ROWS_AT_ONCE), redacted=wanted.redacted):
        yield from batch


def total(store: Store, wanted: ChangeFilter) -> int:
    return store.table("changes").count_where(*wanted.where())


def newest(store: Store, wanted: ChangeFilter, limit: int) -> list[Change]:
    """The last `limit` changes that pass the filter, oldest first."""
    return _select(store, wanted, "DESC", limit)[::-1]


def newest_entries(store: Store, wanted: ChangeFilter, limit: int) -> list[Change]:
    """As `newest`, but parts do not count toward the limit. They follow the other changes."""
    return with_parts(store, newest(store, replace(wanted, is_part=False), limit))


def with_parts(store: Store, found: list[Change], *, redacted: bool = True) -> list[Change]:
    rows = store.table("changes").rows_where(
        # A watch that was restored under another id has the same change ids as the first.
        "part_of IN (SELECT value FROM json_each(?))"
        " AND +watch IN (SELECT value FROM json_each(?))",
        [to_json([change.id for change in found]), to_json({change.watch for change in found})],
        order_by="+cursor",
    )
    return [*found, *_from_rows(store, rows, redacted=redacted)]


def for_feed(store: Store, watch_id: str | None, limit: int) -> list[Change]:
    """The last `limit` of one watch or of all, and all of each one's latest run. Oldest first."""
    found = newest(store, ChangeFilter(watch=watch_id, is_part=False), limit)
    if len(found) < limit:
        return with_parts(store, found)
    rows = store.table("changes").rows_where(
        "+cursor < ? AND part_of IS NULL AND (watch, run) IN ("
        " SELECT w.id, (SELECT max(run) FROM changes WHERE watch = w.id) FROM watches w"
        " WHERE w.id = coalesce(?, w.id))",
        [found[0].cursor, watch_id],
        order_by="+cursor",
    )
    earlier = _redacted(store, [from_row(Change, row, *_JSON_COLUMNS) for row in rows])
    return with_parts(store, [*earlier, *found])


def _select(store: Store, wanted: ChangeFilter, order: str, limit: int | None) -> list[Change]:
    limit = -1 if limit is None else int(limit)  # sqlite-utils writes it into the SQL.
    rows = store.table("changes").rows_where(*wanted.where(), f"cursor {order}", limit=limit)
    return _from_rows(store, rows, redacted=wanted.redacted)


def _from_rows(store: Store, rows: Iterable[dict[str, Any]], *, redacted: bool) -> list[Change]:
    found = [from_row(Change, row, *_JSON_COLUMNS) for row in rows]
    return _redacted(store, found) if redacted else found


def _redacted(store: Store, found: list[Change]) -> list[Change]:
    redactors = {watch: secrets.redactor(store, watch) for watch in {c.watch for c in found}}
    shown = [redactors[change.watch].record(change) for change in found]
    # A headline may hold a piece of a secret, which no redactor finds. It is built again.
    pairs = zip(shown, found, strict=True)
    return [new if new is old or new == old else replace(new, headline="") for new, old in pairs]


def last_cursor(store: Store) -> int | None:
    cursor: int | None = store.value("SELECT max(cursor) FROM changes")
    return cursor


def last_run_with_changes(store: Store, watch_id: str) -> int | None:
    run: int | None = store.value(
        "SELECT run FROM changes WHERE watch = ? ORDER BY cursor DESC LIMIT 1", [watch_id]
    )
    return run


def per_day(store: Store, watch_id: str, since: str) -> dict[str, int]:
    """How many were reported on each day in UTC, leaving out backfill and parts."""
    rows = store.execute(
        "SELECT substr(detected_at, 1, 10), count(*) FROM changes"
        " WHERE watch = ? AND detected_at >= ? AND NOT backfill AND part_of IS NULL GROUP BY 1",
        [watch_id, since],
    )
    return dict(rows)


def entries_by_kind(store: Store, watch_id: str, run: int) -> dict[str, int]:
    """How many changes a run has, leaving out parts."""
    sql = "SELECT kind, count(*) FROM changes WHERE watch = ? AND run = ? AND part_of IS NULL"
    return dict(store.execute(f"{sql} GROUP BY 1 ORDER BY min(cursor)", [watch_id, run]))


def extent(store: Store, watch_id: str | None) -> tuple[int, int | None]:
    """How many changes one watch has, or all have, and the last cursor."""
    where, parameters = ChangeFilter(watch=watch_id).where()
    sql = f"SELECT count(*), max(cursor) FROM changes WHERE {where}"
    count, last = store.execute(sql, parameters).fetchone()
    return count, last


def moves(store: Store, watch_id: str) -> dict[str, str]:
    """Where each page that has moved last went, by its old address."""
    sql = """SELECT url, "to" FROM changes WHERE watch = ? AND kind = 'moved' ORDER BY +cursor"""
    return dict(store.execute(sql, [watch_id]))


def sitewide_told(store: Store, watch_id: str) -> dict[str, int]:
    """The run in which each site-wide edit was last reported, by signature."""
    rows = store.execute("SELECT signature, run FROM sitewide_edits WHERE watch = ?", [watch_id])
    return dict(rows)


def add_sitewide(store: Store, watch_id: str, run: int, signatures: Iterable[str]) -> None:
    """Mark site-wide edits as reported, so that a page that is read late does not repeat them."""
    rows = ({"watch": watch_id, "signature": each, "run": run} for each in signatures)
    store.table("sitewide_edits").insert_all(rows, replace=True)
