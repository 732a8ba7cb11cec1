"""Copying a whole store, or one watch from one store to another."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from watcher.config.schema import Settings
from watcher.errors import UsageError
from watcher.store import secrets, watches
from watcher.store.database import PRIVATE_MODE, Store

SQLITE_SIGNATURE = b"SQLite format 3\0"
# In WAL mode even a reader must be able to write to the file's folder.
_LEAVE_WAL = "PRAGMA journal_mode = DELETE"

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
_NOT_COPIED_TO_A_NEW_ID = ("outbox", "placements")


def snapshot(source: Path, copy: Path) -> None:
    """A consistent copy in one file, while others go on writing."""
    try:
        copy.touch(PRIVATE_MODE)
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(copy)) as duplicate,
        ):
            original.backup(duplicate)
            duplicate.execute(_LEAVE_WAL)
    except sqlite3.Error as error:
        raise _not_copied(source, error) from error


def snapshot_of_backup(source: Path, copy: Path) -> None:
    """Like `snapshot`, but also of a file in WAL mode in a read-only folder."""
    source = source.resolve()
    if os.access(source.parent, os.W_OK) or Path(f"{source}-shm").exists():
        snapshot(source, copy)
        return
    # SQLite cannot open it here. Nobody else has it open, or there would be a -shm file.
    try:
        shutil.copyfile(source, copy)
        for ending in ("-wal", "-journal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{source}{ending}", f"{copy}{ending}")
    except OSError as error:
        raise _not_copied(source, error.strerror) from error


def leave_wal(backup: Store) -> None:
    backup.execute(_LEAVE_WAL)


def _not_copied(source: Path, reason: object) -> UsageError:
    return UsageError(f"{source} could not be copied ({reason}); check the paths and the disk.")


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
                if new_id != watch_id and table in _NOT_COPIED_TO_A_NEW_ID:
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
                " WHERE hash IN (SELECT body_hash FROM source.captures WHERE watch = :watch"
                " UNION SELECT body_hash FROM source.resources WHERE watch = :watch)",
                {"watch": watch_id},
            )
            watches.save_settings(store, new_id, settings)
            if new_id != watch_id:
                secrets.renew_feed_salt(store, new_id)
                memory = watches.get(store, new_id).memory
                memory.former_ids = []
                watches.save_memory(store, new_id, memory)
    finally:
        store.execute("DETACH DATABASE source")


def _tables_of_a_watch(store: Store) -> dict[str, list[str]]:
    names = store.column(
        "SELECT name FROM main.sqlite_master WHERE type = 'table'"
        " AND (name = 'watches' OR sql LIKE '%REFERENCES watches (id)%') ORDER BY rowid"
    )
    return {name: [column.name for column in store.table(name).columns] for name in names}


def _renumbered(table: str, column: str, offsets: dict[str, int]) -> str:
    if column == "watch" or (table, column) == ("watches", "id"):
        return ":new"
    if (table, column) == ("held_back", "pages"):
        offset = offsets.get("page_states", 0)
        return f"(SELECT json_group_array(value + {offset}) FROM json_each(pages))"
    if (table, column) == ("page_states", "memory"):
        capture = f"json_extract(value, '$.capture.id') + {offsets.get('captures', 0)}"
        each = f"json_replace(value, '$.capture.id', {capture})"
        every = f"SELECT json_group_array({each}) FROM json_each(memory, '$.translations')"
        return f"json_replace(memory, '$.translations', json(({every})))"
    numbered_by = table if column == "id" and table != "changes" else _NUMBERED_BY.get(column)
    return f'"{column}" + {offsets.get(numbered_by, 0)}' if numbered_by else f'"{column}"'
