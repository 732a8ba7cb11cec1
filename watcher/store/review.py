"""Which changes have been reviewed. An entry is unread while it or one of its parts is."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Literal

from watcher.store.codec import to_json
from watcher.store.database import Store

# As the index changes_unreviewed has it. Older pages that were read late are no news.
_UNREAD = "reviewed_at IS NULL AND backfill = 0"
_INDEXED = "changes INDEXED BY changes_unreviewed"
_ENTRY = "coalesce(part_of, id)"
UNREAD_OF_WATCH = (
    f"SELECT count(DISTINCT {_ENTRY}) FROM {_INDEXED} WHERE {_UNREAD} AND watch = watches.id"
)
"""A subquery for a query of the table `watches`."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    watches: Sequence[str] | None = None
    """None for all."""
    entries: Sequence[str] | None = None
    """Their ids. None for all."""
    through: int | None = None
    """A cursor. Later changes are left out."""
    reviewed_at: str | None = None

    def where(self) -> tuple[str, dict[str, object]]:
        listed = "(SELECT value FROM json_each(:entries))"
        tests = {
            "watches": "watch IN (SELECT value FROM json_each(:watches))",
            "entries": f"(id IN {listed} OR part_of IN {listed})",
            "through": "+cursor <= :through",
            "reviewed_at": "reviewed_at = :reviewed_at",
        }
        given = {
            name: to_json(value) if isinstance(value, list | tuple) else value
            for name, value in asdict(self).items()
            if value is not None
        }
        return " AND ".join(tests[name] for name in given) or "1", given


def entries_by_prefix(store: Store, prefix: str, scope: Scope, limit: int) -> dict[str, str]:
    """For each change whose id starts with `prefix`, the id of its entry."""
    where, given = scope.where()
    rows = store.execute(
        f"SELECT DISTINCT id, {_ENTRY} FROM changes INDEXED BY changes_by_id"
        f" WHERE id >= :prefix AND id < :prefix || '~' AND {where} LIMIT :limit",
        given | {"prefix": prefix, "limit": limit},
    )
    return dict(rows)


def mark(store: Store, scope: Scope, now: str, note: str | None) -> int:
    """Returns the number of entries. One that is read already keeps its time.

    It takes a new note only if it is named. The note None keeps the old one, and "" removes it.
    """
    assignments = (
        "reviewed_at = coalesce(reviewed_at, :now),"
        " review_note = nullif(coalesce(:note, review_note), '')"
    )
    test = _UNREAD if scope.entries is None else "1"
    return _update(store, scope, assignments, test, now=now, note=note)


def unmark(store: Store, scope: Scope) -> int:
    return _update(store, scope, "reviewed_at = NULL, review_note = NULL", "reviewed_at NOT NULL")


def _update(store: Store, scope: Scope, assignments: str, test: str, **values: object) -> int:
    where, given = scope.where()
    sql = f"UPDATE changes SET {assignments} WHERE {test} AND {where} RETURNING watch, {_ENTRY}"
    with store.transaction():
        return len(set(store.execute(sql, given | values)))


def count_unread(store: Store, scope: Scope) -> int:
    where, given = scope.where()
    sql = f"SELECT count(DISTINCT {_ENTRY}) n FROM {_INDEXED} WHERE {_UNREAD} AND {where}"
    return int(store.value(f"SELECT total(n) FROM ({sql} GROUP BY watch)", given))


def unread_entries(
    store: Store, scope: Scope, limit: int, order: Literal["ASC", "DESC"] = "ASC"
) -> list[tuple[str, str]]:
    """The watch and id of the first `limit`, by the cursors of their unread changes."""
    where, given = scope.where()
    sql = f"SELECT watch, {_ENTRY} FROM {_INDEXED} WHERE {_UNREAD} AND {where}"
    found: dict[tuple[str, str], None] = {}
    with closing(store.execute(f"{sql} ORDER BY cursor {order}", given)) as rows:
        while len(found) < limit and (row := rows.fetchone()):
            found[row] = None
    return list(found)
