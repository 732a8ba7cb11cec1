CREATE TABLE version_texts (
    version INTEGER PRIMARY KEY,
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    zstd BLOB NOT NULL
);
CREATE INDEX version_texts_by_watch ON version_texts (watch, version);
