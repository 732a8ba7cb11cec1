"""The text of each version, and the FTS5 index of those texts.

A text outlives its version's body, and its first line is the title. A watch's texts are added
oldest first, so the newest one tells how far that has got.

The index is derived from the texts, and may lag or be absent. Its rowid is the version's id, and
FTS5's own table of document sizes says which texts are in. So a copy or an import has no other
record to keep right.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from watcher.content.phrases import Language, language_of
from watcher.content.terms import spaced_terms
from watcher.records import Capture, Presence
from watcher.store import captures
from watcher.store.codec import compress, decompress, to_json
from watcher.store.database import Store
from watcher.store.migrations import wipe_search_index
from watcher.text import pieces

BATCH_VERSIONS = 1000
BATCH_CHARACTERS = 4_000_000
TITLE_WEIGHT = 10

_CREATE = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_index"
    " USING fts5(title, body, content='', tokenize='ascii')"
)
# Ends the entry of a text that is not English. No text folds to it.
_NOT_ENGLISH = "¤"
_Entry = tuple[int, str, str]
_WITHOUT_TEXT = (
    "versions.watch = :watch AND versions.id >"
    " (SELECT coalesce(max(version), 0) FROM version_texts WHERE watch = :watch)"
)


class VersionWithoutText(NamedTuple):
    version: int
    title: str
    target: str
    held_back_text: str
    capture: Capture | None


def versions_without_text(store: Store, watch_id: str, limit: int) -> list[VersionWithoutText]:
    """Oldest first."""
    rows = store.execute(
        f"SELECT versions.id, versions.title, coalesce(target, ''), held_back_text,"
        f" {captures.COLUMNS}"
        " FROM versions LEFT JOIN page_states ON page_states.id = page"
        " LEFT JOIN captures ON captures.id = capture"
        f" WHERE {_WITHOUT_TEXT} ORDER BY versions.id LIMIT :limit",
        {"watch": watch_id, "limit": limit},
    )
    return [
        VersionWithoutText(
            version, title, target, held, captures.from_row(capture) if capture[0] else None
        )
        for version, title, target, held, *capture in rows
    ]


def count_without_text(store: Store, watch_id: str) -> int:
    return store.table("versions").count_where(_WITHOUT_TEXT, {"watch": watch_id})


def add_texts(store: Store, texts: Mapping[int, str]) -> None:
    """Skips a version that another process has meanwhile given a text, or deleted."""
    rows = [(compress(text.encode("utf-8", "replace")), version) for version, text in texts.items()]
    with store.transaction():
        store.execute_many(
            "INSERT OR IGNORE INTO version_texts (version, watch, zstd)"
            " SELECT id, watch, ? FROM versions WHERE id = ?",
            rows,
        )


def text_of(store: Store, version_id: int) -> str:
    packed = store.value("SELECT zstd FROM version_texts WHERE version = ?", [version_id])
    return decompress(packed).decode() if packed else ""


def texts_of(store: Store, watch_id: str, *, after: int = 0) -> Iterator[tuple[int, str]]:
    """Each version's id and text, oldest first. No cursor stays open, so the caller may write."""
    while rows := store.execute(
        "SELECT version, zstd FROM version_texts WHERE watch = ? AND version > ?"
        " ORDER BY version LIMIT 50",
        [watch_id, after],
    ).fetchall():
        for version, packed in rows:
            yield version, decompress(packed).decode()
        after = rows[-1][0]


def has_fts5(store: Store) -> bool:
    return bool(store.value("SELECT sqlite_compileoption_used('ENABLE_FTS5')"))


def _exists(store: Store) -> bool:
    return "search_index" in store.table_names()


def has_index(store: Store) -> bool:
    """Whether this SQLite can read it, and it holds anything."""
    return (
        has_fts5(store)
        and _exists(store)
        and bool(store.value("SELECT 1 FROM search_index_docsize LIMIT 1"))
    )


def last_indexed(store: Store, watch_id: str) -> int:
    """The id of the watch's newest version that search finds through the index, or 0."""
    if not has_index(store):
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
    for version, text in texts_of(store, watch_id, after=last_indexed(store, watch_id)):
        batch.append(_entry(version, text))
        size += len(text)
        del text  # It may be 50 MB, and SQLite copies the entry too.
        if len(batch) >= BATCH_VERSIONS or size >= BATCH_CHARACTERS:
            _add_to_index(store, watch_id, batch)
            batch, size = [], 0
    if batch:
        _add_to_index(store, watch_id, batch)


def _entry(version: int, text: str) -> _Entry:
    end = text.find("\n")
    title, terms = text if end < 0 else text[:end], ""
    mark = "" if language_of(text) is Language.ENGLISH else _NOT_ENGLISH
    # It grows in place, where a join would hold a huge text twice.
    for piece in pieces(text, len(title) + 1):
        terms += spaced_terms(piece)
    terms += f" {mark}"
    return version, spaced_terms(title), terms


def _add_to_index(store: Store, watch_id: str, batch: list[_Entry]) -> None:
    with store.transaction():
        if not has_index(store):
            store.execute(_CREATE)
            # An SQLite without FTS5 may have wiped it, and left its counts wrong.
            store.execute("INSERT INTO search_index (search_index) VALUES ('delete-all')")
        # Asked again under the lock: another process may have indexed these, or deleted them.
        due = store.column(
            "SELECT version FROM version_texts WHERE watch = ? AND version > ?"
            " ORDER BY version LIMIT ?",
            [watch_id, last_indexed(store, watch_id), len(batch)],
        )
        entries = {entry[0]: entry for entry in batch}
        store.execute_many(
            "INSERT INTO search_index (rowid, title, body) VALUES (?, ?, ?)",
            (entries[version] for version in takewhile(entries.__contains__, due)),
        )


def forget(store: Store, *watch_ids: str) -> None:
    """Take the watches' words out of the index, in the transaction that then deletes them."""
    with store.transaction():
        store.execute("PRAGMA secure_delete = ON")
        if not _exists(store):
            return
        if not has_fts5(store):
            wipe_search_index(store)
            return
        indexed = {each: newest for each in watch_ids if (newest := last_indexed(store, each))}
        for watch_id, newest in indexed.items():
            # An index that keeps no text must be told the very terms that it was given.
            texts = texts_of(store, watch_id)
            store.execute_many(
                "INSERT INTO search_index (search_index, rowid, title, body)"
                " VALUES ('delete', ?, ?, ?)",
                (_entry(version, text) for version, text in texts if version <= newest),
            )
        if indexed:
            # Until its segments are merged, a deletion is only noted beside the words.
            store.execute("INSERT INTO search_index (search_index) VALUES ('optimize')")


class Match(NamedTuple):
    version: int
    page: int
    watch: str
    first_seen: str
    last_seen: str
    is_current: int
    follows: int | None
    """The version before it."""


def indexed_scores(
    store: Store, phrases: Iterable[tuple[Sequence[str], bool]], watch_ids: Sequence[str]
) -> Iterator[tuple[int, float]]:
    """Each phrase is its terms, and whether the last is a prefix."""
    # A term holds no ASCII punctuation, so nothing in it is FTS5's syntax.
    expression = " AND ".join(
        f'"{" ".join(terms)}"{"*" * is_prefix}' for terms, is_prefix in phrases
    )
    return store.execute(
        f"SELECT v.id, -bm25(search_index, {TITLE_WEIGHT}, 1)"
        " FROM search_index CROSS JOIN versions v ON v.id = search_index.rowid"
        " WHERE search_index MATCH ? AND +v.watch IN (SELECT value FROM json_each(?))",
        [expression, to_json(watch_ids)],
    )


def holding(store: Store, stem: str, in_english: bool, watch_ids: Sequence[str]) -> set[int]:
    """The versions with a term that starts with the stem, or has it inside.

    The index's own list of terms is read through, so the index needs no parts of words.
    """
    sql = (
        "SELECT v.id FROM json_each(?) asked CROSS JOIN search_index"
        " CROSS JOIN versions v ON v.id = search_index.rowid"
        " WHERE search_index MATCH asked.value AND +v.watch IN (SELECT value FROM json_each(?))"
    )
    asked = [f'"{stem}"*']
    if in_english or store.value("SELECT 1 FROM search_index(?) LIMIT 1", [_NOT_ENGLISH]):
        store.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.search_terms"
            " USING fts5vocab(main, search_index, row)"
        )
        terms = store.column("SELECT term FROM search_terms WHERE instr(term, ?) > 1", [stem])
        asked += (f'"{term}" {"" if in_english else _NOT_ENGLISH}' for term in terms)
    return set(store.column(sql, [to_json(asked), to_json(watch_ids)]))


def matches(store: Store, version_ids: Sequence[int]) -> Iterator[Match]:
    """When each of these versions was on its page."""
    rows = store.execute(
        "SELECT v.id, page, v.watch, captured_at,"
        " max(captured_at, coalesce(replaced_seen_at, seen_at, '')),"
        " replaced_seen_at IS NULL AND presence = ? AND status NOT NULL,"
        " (SELECT max(id) FROM versions WHERE page = v.page AND id < v.id)"
        " FROM json_each(?) wanted CROSS JOIN versions v ON v.id = wanted.value"
        " CROSS JOIN page_states p ON p.id = page",
        [Presence.LIVE, to_json(version_ids)],
    )
    return map(Match._make, rows)
