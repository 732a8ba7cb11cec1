"""Copying a whole store, or one watch from one store to another."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from watcher.config.schema import Settings
from watcher.errors import UsageError
from watcher.store import feed_salts, watches
from watcher.store.database import PRIVATE_MODE, Store

SQLITE_SIGNATURE = b"SQLite format 3\0"

# By convention a column that holds a row's id is named after what the row is.
_NUMBERED_BY = {
    "capture": "captures",
    "reference": "captures",
    "candidate": "captures",
    "page": "page_states",
    "version": "versions",
    "cursor": "changes",
    "published_cursor": "changes",
}
# A copy under another id must not send the same messages, or claim the same node.
_NOT_FOR_A_TWIN = ("outbox", "placements")


def snapshot(source: Path, copy: Path) -> None:
    """A consistent copy in one file, while others go on writing."""
    try:
        copy.touch(PRIVATE_MODE)
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(copy)) as duplicate,
        ):
            original.backup(duplicate)
    except sqlite3.Error as error:
        raise UsageError(
            f"{source} could not be copied ({error}); check the paths and the disk."
        ) from error


def copy_watch(source: Path, store: Store, watch_id: str, settings: Settings) -> None:
    """All of a watch or nothing, under the id and with the settings given.

    Its rows keep their order, and are numbered after the store's own.
    """
    new_id = settings.id or watch_id
    # Read-only, or the transaction would take the source's write lock too.
    store.execute("ATTACH DATABASE ? AS source", [f"{source.resolve().as_uri()}?mode=ro"])
    try:
        with store.transaction():
            store.execute("PRAGMA defer_foreign_keys = ON")
            offsets = dict(store.execute("SELECT name, seq FROM main.sqlite_sequence"))
            for table, columns in _tables_of_a_watch(store).items():
                if new_id != watch_id and table in _NOT_FOR_A_TWIN:
                    continue
                owner = "id" if table == "watches" else "watch"
                values = ", ".join(_renumbered(table, column, offsets) for column in columns)
                names = ", ".join(f'"{column}"' for column in columns)
                store.execute(
                    f"INSERT INTO main.{table} ({names}) SELECT {values} FROM source.{table}"
                    f" WHERE {owner} = :old",
                    {"old": watch_id, "new": new_id},
                )
            store.execute(
                "INSERT OR IGNORE INTO main.bodies SELECT * FROM source.bodies"
                " WHERE hash IN (SELECT body_hash FROM source.captures WHERE watch = ?)",
                [watch_id],
            )
            watches.save_settings(store, new_id, settings)
            if new_id != watch_id:
                feed_salts.renew(store, new_id)
    finally:
        store.execute("DETACH DATABASE source")


def _tables_of_a_watch(store: Store) -> dict[str, list[str]]:
    names = store.execute(
        "SELECT name FROM main.sqlite_master WHERE type = 'table'"
        " AND (name = 'watches' OR sql LIKE '%REFERENCES watches (id)%') ORDER BY rowid"
    ).fetchall()
    return {
        name: [row[1] for row in store.execute(f"PRAGMA main.table_info({name})")]
        for (name,) in names
    }


def _renumbered(table: str, column: str, offsets: dict[str, int]) -> str:
    if column == "watch" or (table, column) == ("watches", "id"):
        return ":new"
    if (table, column) == ("held_back", "pages"):
        offset = offsets.get("page_states", 0)
        return f"(SELECT json_group_array(value + {offset}) FROM json_each(pages))"
    numbered_by = table if column == "id" and table != "changes" else _NUMBERED_BY.get(column)
    return f'"{column}" + {offsets.get(numbered_by, 0)}' if numbered_by else f'"{column}"'
