"""Opening the store, and its transactions."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from sqlite_utils import Database

from watcher.errors import UsageError, WatcherError
from watcher.store.migrations import APPLICATION_ID, MIGRATIONS

StorePath = str | os.PathLike[str] | None
Parameters = Sequence[Any] | Mapping[str, Any]

BUSY_SECONDS = 120


def store_path(path: StorePath = None) -> Path:
    """The given path, else WATCHER_DB, else the user's data folder."""
    chosen = path or os.environ.get("WATCHER_DB") or user_data_path("watcher") / "watcher.db"
    return Path(chosen).expanduser().resolve()


class Store:
    """One connection, which may be handed between threads but is used by one at a time."""

    def __init__(self, path: StorePath = None) -> None:
        self.path = store_path(path)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                self.path.as_uri(),
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from error
        try:
            self.db = Database(self._connection, execute_plugins=False)
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._migrate()
        except (sqlite3.Error, WatcherError) as error:
            self.close()
            if isinstance(error, UsageError):
                raise
            raise self._unusable(error.__cause__ or error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._connection.executemany(sql, rows)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. The write lock is taken at once, so that rival writers queue."""
        if self._connection.in_transaction:
            yield
            return
        try:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.execute("ROLLBACK")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                raise self._unusable(error) from error
            raise WatcherError(
                f"The store {self.path} could not be written ({error}); "
                "nothing was lost, so mend that and try again."
            ) from error

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            # Asked again under the lock: another process may have got here first.
            for migration in MIGRATIONS[self._version() :]:
                migration(self.db)
            self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        version, application, tables = self.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise UsageError(f"{self.path} is not a watcher store; name another file with --db.")
        if version > len(MIGRATIONS):
            raise UsageError(
                f"The store {self.path} was written by a newer watcher; upgrade watcher to open it."
            )
        return int(version)

    def _unusable(self, error: BaseException) -> UsageError:
        reason = error.strerror if isinstance(error, OSError) else error
        return UsageError(
            f"The store {self.path} cannot be used ({reason}); "
            "name a file that you can write with --db or WATCHER_DB."
        )
