CREATE TABLE placements (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    node TEXT NOT NULL,
    has_history INTEGER NOT NULL,
    dispatched_at TEXT,
    error TEXT,
    PRIMARY KEY (watch)
) WITHOUT ROWID;
