"""The FTS5 index of the versions' texts. It is derived from them, and may lag or be absent.

Its rowid is the version's id. A watch's texts enter it oldest first, and FTS5's own table of
document sizes says which are in. So there is no other record for a copy or an import to get wrong.
"""

from __future__ import annotations

from watcher.content.terms import spaced_terms
from watcher.store import search_texts
from watcher.store.database import Store

BATCH_VERSIONS = 1000
BATCH_CHARACTERS = 4_000_000

_CREATE = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_index"
    " USING fts5(title, body, content='', tokenize='ascii')"
)
# FTS5 cannot open an index without its rows up to this one, which hold counts and no words.
_STRUCTURE_ROW = 10

_Entry = tuple[int, str, str]


def has_fts5(store: Store) -> bool:
    return bool(store.value("SELECT sqlite_compileoption_used('ENABLE_FTS5')"))


def _exists(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM sqlite_master WHERE name = 'search_index'"))


def is_usable(store: Store) -> bool:
    """Whether this SQLite can read it, and it holds anything."""
    return (
        has_fts5(store)
        and _exists(store)
        and bool(store.value("SELECT 1 FROM search_index_docsize LIMIT 1"))
    )


def reach(store: Store, watch_id: str) -> int:
    """The id of the watch's newest version that search finds through the index, or 0."""
    if not is_usable(store):
        return 0
    newest = store.value(
        "SELECT version FROM version_texts WHERE watch = ?"
        " AND EXISTS (SELECT 1 FROM search_index_docsize WHERE id = version)"
        " ORDER BY version DESC LIMIT 1",
        [watch_id],
    )
    return int(newest or 0)


def catch_up(store: Store, watch_id: str) -> None:
    """Index those of the watch's texts that are not in yet."""
    if not has_fts5(store):
        return
    batch: list[_Entry] = []
    size = 0
    for version, text in search_texts.of_watch(store, watch_id, after=reach(store, watch_id)):
        batch.append(_entry(version, text))
        size += len(text)
        if len(batch) >= BATCH_VERSIONS or size >= BATCH_CHARACTERS:
            _add(store, watch_id, batch)
            batch, size = [], 0
    if batch:
        _add(store, watch_id, batch)


def _entry(version: int, text: str) -> _Entry:
    title, _, body = text.partition("\n")
    return version, spaced_terms(title), spaced_terms(body)


def _add(store: Store, watch_id: str, batch: list[_Entry]) -> None:
    with store.transaction():
        if not is_usable(store):
            store.execute(_CREATE)
            # An SQLite without FTS5 may have wiped it, and left its counts wrong.
            store.execute("INSERT INTO search_index (search_index) VALUES ('delete-all')")
        # Asked again under the lock: another process may have indexed these, or deleted them.
        due = store.execute(
            "SELECT version FROM version_texts WHERE watch = ? AND version > ?"
            " ORDER BY version LIMIT ?",
            [watch_id, reach(store, watch_id), len(batch)],
        ).fetchall()
        entries = {entry[0]: entry for entry in batch}
        for (version,) in due:
            if version not in entries:
                break
            store.execute(
                "INSERT INTO search_index (rowid, title, body) VALUES (?, ?, ?)", entries[version]
            )


def forget(store: Store, watch_id: str) -> None:
    """Take a watch's words out of the index, in the transaction that then deletes it."""
    with store.transaction():
        store.execute("PRAGMA secure_delete = ON")
        if not _exists(store):
            return
        if not has_fts5(store):
            _wipe(store)
        elif newest := reach(store, watch_id):
            # An index that keeps no text must be told the very terms that it was given.
            texts = search_texts.of_watch(store, watch_id)
            store.execute_many(
                "INSERT INTO search_index (search_index, rowid, title, body)"
                " VALUES ('delete', ?, ?, ?)",
                (_entry(version, text) for version, text in texts if version <= newest),
            )
            # Until its segments are merged, a deletion is only noted beside the words.
            store.execute("INSERT INTO search_index (search_index) VALUES ('optimize')")


def _wipe(store: Store) -> None:
    """Without FTS5 the index can be neither edited nor dropped, but its tables can be emptied."""
    store.execute("DELETE FROM search_index_data WHERE id > ?", [_STRUCTURE_ROW])
    store.execute("DELETE FROM search_index_idx")
    store.execute("DELETE FROM search_index_docsize")
