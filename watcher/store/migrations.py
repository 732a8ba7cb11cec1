"""The store's format. A released migration is never edited: append another.

`PRAGMA user_version` counts the migrations that a store has had. A new setting or a new default
needs one too, since settings are stored without their defaults and read strictly.

The `Migrations` of sqlite-utils keeps its count in a table, which released versions do not read:
they would write to a store that is too new for them.
"""

import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import Path

from sqlite_utils import Database

APPLICATION_ID = 0x57415443
# FTS5 cannot open an index without its rows up to this one, which hold counts and no words.
_STRUCTURE_ROW = 10


def _run_script(name: str, db: Database) -> None:
    script = (files("watcher.store") / name).read_text("utf-8")
    # Not executescript, which would commit the transaction that this runs in.
    for statement in script.split(";\n"):
        db.execute(statement)


def _format2(db: Database) -> None:
    _run_script("format2.sql", db)
    _close_feed_folders(db)
    wipe_search_index(db)


def wipe_search_index(db: Database) -> None:
    """The next run or search fills it again. Unlike dropping the index, this needs no FTS5."""
    if "search_index" in db.table_names():
        db.execute("DELETE FROM search_index_data WHERE id > ?", [_STRUCTURE_ROW])
        db.execute("DELETE FROM search_index_idx")
        db.execute("DELETE FROM search_index_docsize")


def _close_feed_folders(db: Database) -> None:
    """Format 1 let anyone into the default feed folders, and a paused watch has no next run."""
    store = Path(db.execute("SELECT file FROM pragma_database_list").fetchone()[0])
    readers = ((stat.S_IRGRP, stat.S_IRWXG), (stat.S_IROTH, stat.S_IRWXO))
    denied = sum(rights for read, rights in readers if not store.stat().st_mode & read)
    rows = db.execute("SELECT id, json_extract(settings, '$.feed_dir') FROM watches").fetchall()
    named = {Path(path).resolve() for _, path in rows if path}
    for folder in {(store.parent / "feeds" / watch).resolve() for watch, _ in rows} - named:
        with suppress(OSError):
            folder.chmod(stat.S_IMODE(folder.stat().st_mode) & ~denied)


MIGRATIONS: tuple[Callable[[Database], None], ...] = (
    partial(_run_script, "format1.sql"),
    _format2,
)
