CREATE TABLE watches (
    id TEXT PRIMARY KEY,
    url TEXT,
    settings TEXT NOT NULL,
    created_at TEXT NOT NULL,
    trust TEXT NOT NULL,
    published_cursor INTEGER NOT NULL DEFAULT 0,
    memory TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE runs (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    run INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    stopped_by TEXT,
    error TEXT,
    summary TEXT,
    PRIMARY KEY (watch, run)
);
CREATE TABLE addresses (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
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
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    outline BLOB NOT NULL,
    document BLOB NOT NULL,
    PRIMARY KEY (watch, key)
);
CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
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
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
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
    seen_at TEXT,
    sketch BLOB,
    memory TEXT NOT NULL,
    UNIQUE (watch, key, target)
);
CREATE INDEX page_states_by_status ON page_states (watch, status, presence);
CREATE VIEW pages AS
    SELECT id, watch, key, nullif(target, '') AS target, url, status, status_run AS run, category,
        title, h1, meta_description, previous_title, previous_h1, previous_meta_description,
        near_duplicate_of, error
    FROM page_states WHERE status IS NOT NULL;
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    page INTEGER NOT NULL,
    run INTEGER NOT NULL,
    capture INTEGER,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    captured_at TEXT NOT NULL,
    replaced_seen_at TEXT,
    body_hash TEXT NOT NULL,
    content_type TEXT NOT NULL,
    pruned_at TEXT
);
CREATE INDEX versions_by_page ON versions (page, id);
CREATE INDEX versions_by_watch ON versions (watch, id);
CREATE TABLE changes (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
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
    pages TEXT NOT NULL,
    event TEXT
);
CREATE INDEX changes_by_watch ON changes (watch, cursor);
CREATE INDEX changes_by_kind ON changes (watch, kind);
CREATE INDEX changes_by_run ON changes (watch, run);
CREATE INDEX changes_by_time ON changes (watch, detected_at, backfill);
CREATE TABLE held_back (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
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
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    signature TEXT NOT NULL,
    run INTEGER NOT NULL,
    PRIMARY KEY (watch, signature)
) WITHOUT ROWID;

CREATE TABLE version_texts (
    version INTEGER PRIMARY KEY,
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    zstd BLOB NOT NULL
);
CREATE INDEX version_texts_by_watch ON version_texts (watch, version);

CREATE TABLE trees (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    size INTEGER NOT NULL,
    PRIMARY KEY (watch)
) WITHOUT ROWID;
CREATE TABLE seals (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    size INTEGER NOT NULL,
    root BLOB NOT NULL,
    sealed_at TEXT NOT NULL,
    PRIMARY KEY (watch, size)
) WITHOUT ROWID;
CREATE TABLE leaves (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    version INTEGER NOT NULL,
    page INTEGER NOT NULL,
    first_seal INTEGER NOT NULL,
    record BLOB NOT NULL,
    subtrees BLOB NOT NULL,
    PRIMARY KEY (watch, position)
);
CREATE UNIQUE INDEX leaves_by_version ON leaves (version);
CREATE INDEX leaves_by_page ON leaves (page, position);

CREATE TABLE anchors (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    size INTEGER NOT NULL,
    submitted_at TEXT NOT NULL,
    asked_at TEXT NOT NULL,
    block_height INTEGER,
    header_checked INTEGER NOT NULL,
    ots BLOB NOT NULL,
    PRIMARY KEY (watch, size)
);
CREATE INDEX anchors_pending ON anchors (watch, asked_at) WHERE block_height IS NULL;
CREATE INDEX anchors_unchecked ON anchors (watch, asked_at) WHERE NOT header_checked;
CREATE TABLE copies (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    service TEXT NOT NULL,
    version INTEGER NOT NULL,
    state TEXT NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    location TEXT,
    made_at TEXT,
    reason TEXT,
    PRIMARY KEY (watch, service, version)
);
CREATE INDEX copies_waiting ON copies (watch, service, tries, version) WHERE state = 'waiting';
CREATE TABLE service_problems (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    service TEXT NOT NULL,
    problem TEXT NOT NULL,
    PRIMARY KEY (watch, service)
);

CREATE TABLE outbox (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    receiver TEXT NOT NULL,
    run INTEGER NOT NULL,
    change_ids TEXT NOT NULL,
    reached TEXT NOT NULL DEFAULT '[]',
    problem TEXT,
    PRIMARY KEY (watch, receiver, run)
);
CREATE TABLE signing_secrets (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    secret TEXT NOT NULL,
    PRIMARY KEY (watch)
);

CREATE TABLE placements (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    node TEXT NOT NULL,
    has_history INTEGER NOT NULL,
    dispatched_at TEXT,
    error TEXT,
    PRIMARY KEY (watch)
) WITHOUT ROWID;
