"""Connections that one run leaves to the next, with the schema read and the statements prepared."""

import sqlite3
from collections import defaultdict
from contextlib import suppress
from weakref import WeakSet

from watcher.store.database import Parameters, Store, StorePath


class _LentStore(Store):
    def __init__(self, path: StorePath) -> None:
        self.goes_back_to: list[_LentStore] | None = None
        self._cursors = WeakSet[sqlite3.Cursor]()
        super().__init__(path)

    def execute(self, sql: str, parameters: Parameters | None = None) -> sqlite3.Cursor:
        cursor = super().execute(sql, parameters)
        self._cursors.add(cursor)
        return cursor

    def close(self) -> None:
        idle, self.goes_back_to = self.goes_back_to, None
        if idle is None or self.conn.in_transaction:
            super().close()
            return
        # A query that a failed run left half read would hold the next run in the past.
        while self._cursors:
            self._cursors.pop().close()
        idle.append(self)


class StorePool:
    """May be used from several threads."""

    def __init__(self) -> None:
        self._idle: dict[StorePath, list[_LentStore]] = defaultdict(list)

    def open(self, path: StorePath) -> Store:
        """Closing the store gives it back."""
        idle = self._idle[path]
        try:
            store = idle.pop()
        except IndexError:
            store = _LentStore(path)
        store.goes_back_to = idle
        return store

    def close(self) -> None:
        """Closes the idle connections. The pool may be used again."""
        for idle in list(self._idle.values()):
            with suppress(IndexError):
                while True:
                    idle.pop().close()
