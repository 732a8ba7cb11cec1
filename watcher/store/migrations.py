"""The store's format. A released migration is never edited: append another.

`PRAGMA user_version` counts the migrations that a store has had.
"""

from __future__ import annotations

from collections.abc import Callable

from sqlite_utils import Database

APPLICATION_ID = 0x57415443

_WATCH = "watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE"

_FIRST_FORMAT = f"""
CREATE TABLE watches (
    id TEXT PRIMARY KEY,
    url TEXT,
    settings TEXT NOT NULL,
    created_at TEXT NOT NULL,
    published_cursor INTEGER NOT NULL DEFAULT 0,
    memory TEXT NOT NULL DEFAULT '{{}}'
);
CREATE TABLE runs (
    {_WATCH},
    run INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    stopped_by TEXT,
    error TEXT,
    summary TEXT,
    PRIMARY KEY (watch, run)
);
CREATE TABLE addresses (
    {_WATCH},
    key TEXT NOT NULL,
    url TEXT NOT NULL,
    standing TEXT NOT NULL,
    depth INTEGER NOT NULL,
    streak INTEGER NOT NULL,
    late INTEGER NOT NULL,
    new INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    PRIMARY KEY (watch, key)
) WITHOUT ROWID;
CREATE TABLE bodies (
    hash TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    zstd BLOB NOT NULL
);
CREATE TABLE readings (
    {_WATCH},
    key TEXT NOT NULL,
    outline BLOB NOT NULL,
    document BLOB NOT NULL,
    PRIMARY KEY (watch, key)
);
CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    {_WATCH},
    run INTEGER NOT NULL,
    url TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    body_hash TEXT NOT NULL,
    content_type TEXT NOT NULL,
    etag TEXT,
    last_modified TEXT,
    request TEXT NOT NULL,
    rendered INTEGER NOT NULL,
    status INTEGER NOT NULL,
    headers TEXT NOT NULL,
    last_run INTEGER NOT NULL,
    is_version INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX captures_by_watch ON captures (watch, is_version, last_run);
CREATE INDEX captures_by_body ON captures (body_hash);
CREATE TABLE page_states (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    {_WATCH},
    key TEXT NOT NULL,
    target TEXT NOT NULL,
    url TEXT NOT NULL,
    presence TEXT NOT NULL,
    reference INTEGER,
    candidate INTEGER,
    status TEXT,
    status_run INTEGER NOT NULL,
    category TEXT,
    title TEXT,
    h1 TEXT,
    meta_description TEXT,
    previous_title TEXT,
    previous_h1 TEXT,
    previous_meta_description TEXT,
    near_duplicate_of TEXT,
    error TEXT,
    sketch BLOB,
    memory TEXT NOT NULL,
    UNIQUE (watch, key, target)
);
CREATE VIEW pages AS
    SELECT id, watch, key, target, url, status, status_run AS run, category,
        title, h1, meta_description, previous_title, previous_h1, previous_meta_description,
        near_duplicate_of, error
    FROM page_states WHERE status IS NOT NULL;
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    {_WATCH},
    page INTEGER NOT NULL,
    run INTEGER NOT NULL,
    capture INTEGER NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    captured_at TEXT NOT NULL,
    body_hash TEXT NOT NULL
);
CREATE INDEX versions_by_page ON versions (page, id);
CREATE INDEX versions_by_watch ON versions (watch, run);
CREATE TABLE changes (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    {_WATCH},
    run INTEGER NOT NULL,
    detected_at TEXT NOT NULL,
    kind TEXT NOT NULL,
    category TEXT,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    before_hash TEXT,
    after_hash TEXT,
    backfill INTEGER NOT NULL,
    "to" TEXT,
    note TEXT,
    fields TEXT NOT NULL,
    sections TEXT NOT NULL,
    pages TEXT NOT NULL
);
CREATE INDEX changes_by_watch ON changes (watch, cursor);
CREATE INDEX changes_by_time ON changes (watch, detected_at);
CREATE TABLE held_back (
    {_WATCH},
    run INTEGER NOT NULL,
    held_at TEXT NOT NULL,
    rule TEXT NOT NULL,
    heading TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    pages TEXT NOT NULL
);
CREATE INDEX held_back_by_run ON held_back (watch, run);
CREATE INDEX held_back_by_time ON held_back (watch, held_at);
CREATE TABLE sitewide_edits (
    {_WATCH},
    signature TEXT NOT NULL,
    run INTEGER NOT NULL,
    PRIMARY KEY (watch, signature)
) WITHOUT ROWID
"""


def _first_format(db: Database) -> None:
    for statement in _FIRST_FORMAT.split(";"):
        db.execute(statement)


MIGRATIONS: tuple[Callable[[Database], None], ...] = (_first_format,)
