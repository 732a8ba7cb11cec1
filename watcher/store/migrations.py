"""The store's format. A released migration is never edited: append another.

`PRAGMA user_version` counts the migrations that a store has had. A new setting or a new default
needs one too, since settings are stored without their defaults and read strictly.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.resources import files

from sqlite_utils import Database

APPLICATION_ID = 0x57415443


def _run_script(name: str, db: Database) -> None:
    script = (files("watcher.store") / name).read_text("utf-8")
    # Not executescript, which would commit the transaction that this runs in.
    for statement in script.split(";\n"):
        db.execute(statement)


MIGRATIONS: tuple[Callable[[Database], None], ...] = (
    partial(_run_script, "format1.sql"),
    partial(_run_script, "format2.sql"),
)
