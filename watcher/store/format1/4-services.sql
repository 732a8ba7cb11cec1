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
