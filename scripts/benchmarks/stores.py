"""Stores of many one-page watches that have had their first run, and are due a day later."""

import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks import prose
from benchmarks.product import Watcher
from benchmarks.server import Asked, Server
from benchmarks.tables import progress

HOSTS = 100


def single_pages(asked: Asked) -> bytes | None:
    if not asked.path.startswith("/page-"):
        return None
    return prose.page(prose.words(3, asked.path), prose.article(asked.path, 0))


class Stores:
    """Each size is built once, on top of the next smaller, and the cases get copies."""

    def __init__(self, folder: Path, server: Server) -> None:
        self.server = server
        self._built = {0: Watcher.inside(folder)}

    def ids(self, size: int) -> list[str]:
        return [f"page-{number}" for number in range(size)]

    def paths(self, size: int) -> list[str]:
        return [f"/{watch}.html" for watch in self.ids(size)]

    def urls(self, size: int) -> list[str]:
        return [self.server.origins[n % HOSTS] + path for n, path in enumerate(self.paths(size))]

    def build(self, size: int) -> Watcher:
        if size not in self._built:
            progress(f"Making a store of {size:,} watches ...")
            known = max(count for count in self._built if count < size)
            watcher = self._built[size] = self._built[known].copy()
            rows = list(map(",".join, zip(self.ids(size), self.urls(size), strict=True)))
            (watcher.folder / "list.csv").write_text("\n".join(["name,url", *rows[known:]]))
            watcher.measure("import", "list.csv", "--schedule", "1d")
            watcher.measure("run", "--due")
            for watch in self.ids(size):
                watcher.expect(watch, read=1, changed=0)
        return self._built[size]

    def copy(self, size: int) -> Watcher:
        return self.build(size).copy()

    def due_copy(self, size: int) -> Watcher:
        """A copy whose runs began two days earlier, so that each watch is due exactly once."""
        watcher = self.copy(size)
        with closing(sqlite3.connect(watcher.db)) as store, store:
            store.execute(
                "UPDATE runs SET started_at = "
                "date(substr(started_at, 1, 10), '-2 days') || substr(started_at, 11)"
            )
        return watcher
