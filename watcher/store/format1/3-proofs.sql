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
