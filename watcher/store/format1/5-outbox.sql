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
