"""Changes, in the order of their cursors."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import msgspec

from watcher.records import Change, ChangeKind
from watcher.store import secrets
from watcher.store.codec import to_json
from watcher.store.database import Store

_COLUMNS = [column.name for column in fields(Change)]
_JSON_COLUMNS = frozenset(("fields", "sections", "pages", "event"))
_QUOTED = ", ".join(f'"{column}"' for column in _COLUMNS)


@dataclass(frozen=True, kw_only=True)
class ChangeFilter:
    watch: str | None = None
    after: int | None = None
    before: int | None = None
    since: str | None = None
    kind: ChangeKind | None = None
    backfill: bool | None = None
    run: int | None = None
    topic: str | None = None
    """A pattern in which `*` is any text. Only changes that have an event match."""
    redacted: bool = True
    """False only to match changes with stored pages, whose addresses may hold secrets."""

    def where(self) -> tuple[str, list[Any]]:
        tests = {
            "watch = ?": self.watch,
            "cursor > ?": self.after,
            "detected_at >= ?": self.since,
            "cursor < ?": self.before,
            "kind = ?": self.kind,
            "backfill = ?": self.backfill,
            "run = ?": self.run,
            "json_extract(event, '$.topic') GLOB ?": self.topic and self.topic.replace("[", "[[]"),
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


def add(store: Store, changes: Iterable[Change]) -> None:
    store.execute_many(
        f"INSERT INTO changes ({_QUOTED}) VALUES ({', '.join('?' * len(_COLUMNS))})",
        ([_column(change, name) for name in _COLUMNS] for change in changes),
    )


def _column(change: Change, name: str) -> Any:
    if name == "cursor":
        return None
    value = getattr(change, name)
    return to_json(value) if name in _JSON_COLUMNS and value is not None else value


def oldest(store: Store, selection: ChangeFilter, limit: int | None = None) -> list[Change]:
    """The first `limit` changes of the selection, oldest first."""
    return _select(store, selection, "ASC", limit)


def newest(store: Store, selection: ChangeFilter, limit: int) -> list[Change]:
    """The last `limit` changes of the selection, oldest first."""
    return _select(store, selection, "DESC", limit)[::-1]


def for_feed(store: Store, watch_id: str | None, limit: int) -> list[Change]:
    """The last `limit` of one watch or of all, and all of each one's latest run. Oldest first."""
    found = newest(store, ChangeFilter(watch=watch_id), limit)
    if len(found) < limit:
        return found
    rows = store.execute(
        f"SELECT {_QUOTED} FROM changes WHERE +cursor < ? AND (watch, run) IN ("
        " SELECT w.id, (SELECT max(run) FROM changes WHERE watch = w.id) FROM watches w"
        " WHERE w.id = coalesce(?, w.id)) ORDER BY +cursor",
        [found[0].cursor, watch_id],
    )
    return [*_redacted(store, list(map(_change, rows))), *found]


def _select(store: Store, selection: ChangeFilter, order: str, limit: int | None) -> list[Change]:
    where, parameters = selection.where()
    rows = store.execute(
        f"SELECT {_QUOTED} FROM changes WHERE {where} ORDER BY cursor {order} LIMIT ?",
        [*parameters, -1 if limit is None else limit],
    )
    found = [_change(row) for row in rows]
    return _redacted(store, found) if selection.redacted else found


def _redacted(store: Store, found: list[Change]) -> list[Change]:
    redactors = {watch: secrets.redactor(store, watch) for watch in {c.watch for c in found}}
    return [redactors[change.watch].record(change) for change in found]


def _change(row: Any) -> Change:
    values = {
        name: msgspec.json.decode(value) if name in _JSON_COLUMNS and value else value
        for name, value in zip(_COLUMNS, row, strict=True)
    }
    return msgspec.convert(values, Change, strict=False)


def last_run_with_changes(store: Store, watch_id: str) -> int | None:
    run: int | None = store.value(
        "SELECT run FROM changes WHERE watch = ? ORDER BY cursor DESC LIMIT 1", [watch_id]
    )
    return run


def per_day(store: Store, watch_id: str, since: str) -> dict[str, int]:
    """How many were told on each day in UTC, leaving out backfill."""
    rows = store.execute(
        "SELECT substr(detected_at, 1, 10), count(*) FROM changes"
        " WHERE watch = ? AND detected_at >= ? AND NOT backfill GROUP BY 1",
        [watch_id, since],
    )
    return dict(rows)
