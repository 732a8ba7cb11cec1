"""The store's file: opening it, its transactions, and shrinking it."""

import errno
import os
import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from sqlite_utils import Database
from sqlite_utils.db import Table

from watcher.errors import UsageError, WatcherError
from watcher.store.migrations import APPLICATION_ID, MIGRATIONS

StorePath = str | os.PathLike[str] | None
Parameters = Sequence[Any] | dict[str, Any]

BUSY_SECONDS = 120
# Few enough for the write-ahead log to fit on a disk that is nearly full.
PAGES_AT_A_TIME = 32

PRIVATE_MODE = 0o600
_RETRY_SECONDS = 0.01
_TEMPORARY_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


def store_path(path: StorePath = None) -> Path:
    """The given path, else WATCHER_DB, else the user's data folder."""
    chosen = path or os.environ.get("WATCHER_DB") or user_data_path("watcher") / "watcher.db"
    return Path(chosen).expanduser().resolve()


class DamagedStoreError(WatcherError, sqlite3.DatabaseError):
    """SQLite found the file malformed."""


def _code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _reason(error: BaseException) -> object:
    return error.strerror if isinstance(error, OSError) else error


class _MigratedTable(Table):
    def exists(self) -> bool:
        """sqlite-utils would read a lost table as empty, and guess its columns to write to it."""
        return True


class Store(Database):
    """One connection, which may be handed between threads but is used by one at a time.

    A write through `table()` is a transaction of its own, or part of the one that is open.
    """

    def __init__(self, path: StorePath = None) -> None:
        self.path = store_path(path)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                # It may hold passwords. SQLite gives its side files the same mode.
                self.path.touch(PRIVATE_MODE)
            connection = sqlite3.connect(
                self.path.as_uri(),
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        except (OSError, sqlite3.Error) as error:
            raise self._not_opened(error) from error
        try:
            super().__init__(connection, execute_plugins=False)
            self.execute("PRAGMA foreign_keys = ON")
            # With less, a power cut could undo a commit whose changes have been reported.
            self.execute("PRAGMA synchronous = FULL")
            self._migrate()
        except (sqlite3.Error, WatcherError) as error:
            self.close()
            if isinstance(error, UsageError):
                raise
            raise self._not_opened(error.__cause__ or error) from error

    def __enter__(self) -> Self:
        return self

    def table(self, table_name: str, **kwargs: Any) -> Table:
        return _MigratedTable(self, table_name, **kwargs)

    def execute(self, sql: str, parameters: Parameters | None = None) -> sqlite3.Cursor:
        try:
            return super().execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            if _code(error) == sqlite3.SQLITE_CORRUPT:
                raise self._damaged(error) from error
            raise

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self.conn.executemany(sql, rows)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """The first column of every row."""
        return [row[0] for row in self.execute(sql, parameters)]

    @contextmanager
    def atomic(self) -> Generator[Database]:
        """sqlite-utils calls this for each write. Its own does not take the write lock first."""
        with self.transaction():
            yield self

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. The write lock is taken at once, so that other writers wait."""
        if self.conn.in_transaction:
            yield
            return
        try:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                if self.conn.in_transaction:
                    self.execute("ROLLBACK")
        except sqlite3.DatabaseError as error:
            if _code(error) == sqlite3.SQLITE_CORRUPT:
                raise self._damaged(error) from error
            if _code(error) in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                raise self._unusable(error) from error
            if isinstance(error, sqlite3.OperationalError):
                raise self._not_written(error) from error
            raise

    @contextmanager
    def unsynced_transaction(self) -> Iterator[None]:
        """A power cut may undo it, until the next ordinary transaction. It spares a disk flush."""
        if self.conn.in_transaction:
            yield
            return
        self.execute("PRAGMA synchronous = NORMAL")
        try:
            with self.transaction():
                yield
        finally:
            self.execute("PRAGMA synchronous = FULL")

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        # Lets `prune` shrink the file in place. It takes effect only before the first write.
        self._set("auto_vacuum = INCREMENTAL")
        self.use_wal()
        with self.transaction():
            # Asked again under the lock: another process may have got here first.
            for migration in MIGRATIONS[self._version() :]:
                migration(self)
            self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def use_wal(self) -> None:
        """So that readers never hold up a run. A backup is not in this mode until it is run."""
        self._set("journal_mode = WAL")

    def _set(self, pragma: str) -> None:
        """SQLite does not wait for this lock, and processes that start together all want it."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.execute(f"PRAGMA {pragma}")
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._not_opened(error) from error
            time.sleep(_RETRY_SECONDS)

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

    def _not_opened(self, error: BaseException) -> WatcherError:
        """A full or busy disk must not be reported as a wrong path."""
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if is_full or _code(error) in _TEMPORARY_ERRORS:
            return self._not_written(error)
        return self._unusable(error)

    def _not_written(self, error: BaseException) -> WatcherError:
        advice = (
            "end what holds it" if _code(error) == sqlite3.SQLITE_BUSY else "check the disk's room"
        )
        return WatcherError(
            f"The store {self.path} could not be written ({_reason(error)}); "
            f"nothing was lost, so {advice} and try again."
        )

    def _damaged(self, error: BaseException) -> DamagedStoreError:
        return DamagedStoreError(
            f"The store {self.path} is damaged ({error}); put a backup in its place."
        )

    def _unusable(self, error: BaseException) -> UsageError:
        return UsageError(
            f"The store {self.path} cannot be used ({_reason(error)}); "
            "name a file that you can write with --db or WATCHER_DB."
        )


def give_back_space(store: Store) -> int:
    """Shrink the file. Returns how many unused bytes it still holds."""
    if not _free_pages(store):
        return 0
    with suppress(sqlite3.OperationalError):
        _shrink_in_place(store)
    # This also packs pages that are partly empty, but needs room for two copies of the rest.
    with suppress(sqlite3.OperationalError):
        store.execute("PRAGMA auto_vacuum = INCREMENTAL")
        store.execute("VACUUM")
    with suppress(sqlite3.OperationalError):
        store.execute("PRAGMA busy_timeout = 1000")
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return _free_pages(store) * int(store.value("PRAGMA page_size"))


def _shrink_in_place(store: Store) -> None:
    """Does nothing to a store that was made without `auto_vacuum` and has had no VACUUM since."""
    while before := _free_pages(store):
        store.execute("PRAGMA wal_checkpoint")
        # Not `execute`, which would stop after the first page.
        store.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_A_TIME})")
        if _free_pages(store) >= before:
            return


def _free_pages(store: Store) -> int:
    return int(store.value("PRAGMA freelist_count"))
