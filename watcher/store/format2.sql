ALTER TABLE watches ADD COLUMN feed_salt TEXT NOT NULL DEFAULT '';
ALTER TABLE versions ADD COLUMN held_back_text TEXT NOT NULL DEFAULT '';
ALTER TABLE versions ADD COLUMN is_held_back INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN base TEXT;
CREATE TABLE run_logs (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    run INTEGER NOT NULL,
    zstd BLOB NOT NULL,
    PRIMARY KEY (watch, run)
);
CREATE TABLE incidents (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    subject TEXT NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    cause TEXT NOT NULL,
    reason TEXT NOT NULL,
    is_waiting INTEGER NOT NULL DEFAULT 0,
    runs INTEGER NOT NULL,
    last_run INTEGER NOT NULL,
    told_run INTEGER,
    has_ended INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (watch, key)
) WITHOUT ROWID;
INSERT INTO incidents (watch, key, subject, url, title, cause, reason, runs, last_run, told_run)
SELECT watch,
    CASE subject WHEN 'start' THEN 'start' WHEN 'target' THEN 'target ' || target
        ELSE 'page ' || key END,
    subject, url, coalesce(title, ''), 'unreadable', coalesce(error, 'not reached in this run'),
    json_extract(memory, '$.failures'), status_run,
    CASE WHEN json_extract(memory, '$.told_unreachable') THEN 0 END
FROM (
    SELECT p.*, CASE
        WHEN target != '' THEN 'target'
        WHEN p.url = w.url THEN 'start'
        WHEN presence = 'live' THEN 'page'
        ELSE 'link' END AS subject
    FROM page_states p JOIN watches w ON w.id = p.watch
    WHERE status NOT NULL AND json_extract(p.memory, '$.failures')
);
UPDATE watches SET memory = json_set(memory, '$.has_unread_pages', json('true'))
WHERE json_extract(settings, '$.max_pages') IS NULL AND (
    SELECT json_extract(summary, '$.beyond_cap') FROM runs
    WHERE watch = id AND json_extract(summary, '$.pages_ok') ORDER BY run DESC LIMIT 1
);
UPDATE page_states SET memory = json_set(memory, '$.was_reset', json('true'))
WHERE json_extract(memory, '$.failed_at_baseline') AND id IN (SELECT page FROM versions);
ALTER TABLE captures ADD COLUMN broken_links TEXT;
ALTER TABLE captures ADD COLUMN private INTEGER;
CREATE INDEX captures_unlabelled ON captures (watch) WHERE private IS NULL;
ALTER TABLE outbox ADD COLUMN considered TEXT NOT NULL DEFAULT '[]';
ALTER TABLE outbox ADD COLUMN refusals INTEGER NOT NULL DEFAULT 0;
CREATE TABLE secrets (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    value TEXT NOT NULL,
    is_word INTEGER NOT NULL,
    PRIMARY KEY (watch, value, is_word)
) WITHOUT ROWID;
CREATE TABLE checks (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    page INTEGER NOT NULL,
    run INTEGER NOT NULL,
    capture INTEGER NOT NULL,
    is_baseline INTEGER NOT NULL,
    is_new INTEGER NOT NULL,
    differs INTEGER NOT NULL,
    is_pending INTEGER NOT NULL,
    read_run INTEGER NOT NULL,
    evidence TEXT NOT NULL
);
CREATE INDEX checks_by_page ON checks (watch, page, run);
INSERT INTO checks
SELECT v.watch, page, v.run, capture, request IS NOT lag(request) OVER own
    OR (v.watch, v.run) IN (SELECT watch, run FROM runs WHERE json_extract(summary, '$.baseline'))
    OR target = '' AND (v.watch, v.run, v.url) IN
        (SELECT watch, run, url FROM changes WHERE kind = 'added'),
    1, 1, 0, v.run - 1,
    json_object('checks', coalesce(json_extract(settings,
        iif(target = '', '$.checks_per_run', '$.stability_checks')), 1))
FROM versions v JOIN captures c ON c.id = capture JOIN page_states p ON p.id = page
JOIN watches w ON w.id = v.watch
WINDOW own AS (PARTITION BY page ORDER BY v.id);
ALTER TABLE changes ADD COLUMN part_of TEXT;
CREATE INDEX changes_by_parent ON changes (part_of, kind) WHERE part_of NOT NULL;
DROP INDEX changes_by_time;
CREATE INDEX changes_by_time ON changes (watch, detected_at, backfill, part_of);
ALTER TABLE addresses ADD COLUMN spellings_checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE addresses ADD COLUMN scanned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN headline TEXT NOT NULL DEFAULT '';
ALTER TABLE changes ADD COLUMN items TEXT NOT NULL DEFAULT '[]';
ALTER TABLE changes ADD COLUMN facts TEXT NOT NULL DEFAULT '[]';
ALTER TABLE outbox ADD COLUMN reasons TEXT NOT NULL DEFAULT '[]';
ALTER TABLE changes ADD COLUMN reviewed_at TEXT;
ALTER TABLE changes ADD COLUMN review_note TEXT;
CREATE INDEX changes_by_id ON changes (id);
CREATE INDEX changes_unreviewed ON changes (watch, part_of, id, reviewed_at, backfill)
WHERE reviewed_at IS NULL AND backfill = 0;
CREATE TABLE digests (
    name TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    trust TEXT NOT NULL,
    secret TEXT NOT NULL,
    created_at TEXT NOT NULL,
    scheduled_from TEXT NOT NULL,
    sent_at TEXT,
    tried_at TEXT,
    problem TEXT,
    pending TEXT,
    degraded TEXT NOT NULL
);
CREATE TABLE digest_changes (
    digest TEXT NOT NULL REFERENCES digests (name) ON DELETE CASCADE,
    cursor INTEGER NOT NULL REFERENCES changes (cursor) ON DELETE CASCADE,
    PRIMARY KEY (digest, cursor)
) WITHOUT ROWID;
CREATE INDEX digest_changes_by_cursor ON digest_changes (cursor);
CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    page INTEGER NOT NULL,
    run INTEGER NOT NULL,
    at TEXT NOT NULL,
    url TEXT NOT NULL,
    capture INTEGER,
    read_with TEXT NOT NULL DEFAULT '',
    selection TEXT NOT NULL DEFAULT '',
    facts TEXT
);
CREATE INDEX facts_by_page ON facts (page, id);
CREATE INDEX facts_found ON facts (watch, page) WHERE facts IS NOT '[]';
CREATE INDEX facts_unread ON facts (watch) WHERE facts IS NULL;
-- Format 1 made a version of a page that waited for confirmation, and none when only its product
-- data changed. Its reference and its last few captures still have that data.
WITH needs AS (
    SELECT id AS watch, coalesce(json_extract(settings, '$.stability_checks'), 1)
        > coalesce(json_extract(settings, '$.checks_per_run'), 1) AS waits
    FROM watches
), kept AS (
    SELECT *, lag(id) OVER own AS previous, lead(run) OVER own AS next_run
    FROM versions WINDOW own AS (PARTITION BY page ORDER BY id)
)
INSERT INTO facts (watch, page, run, at, url, capture)
SELECT v.watch, page, run, captured_at, v.url, capture
FROM kept v JOIN page_states p ON p.id = page JOIN needs ON needs.watch = v.watch
WHERE target != '' OR capture NOT NULL AND (NOT waits OR previous IS NULL OR capture = reference
    OR EXISTS (SELECT 1 FROM changes c WHERE c.watch = v.watch AND c.run >= v.run
        AND c.run < coalesce(next_run, 1e18) AND c.kind != 'unreachable'
        AND (c.url = v.url OR instr(c.pages, json_quote(v.url)))))
UNION ALL
SELECT c.watch, p.id, c.run, c.fetched_at, c.url, c.id
FROM captures c JOIN captures r ON (r.watch, r.url, r.request) = (c.watch, c.url, c.request)
JOIN page_states p ON p.reference = r.id AND target = '' JOIN needs ON needs.watch = c.watch
WHERE NOT c.is_version AND (c.id = r.id OR c.run < r.run AND NOT waits)
ORDER BY 3, 4;
-- Why a change met its watch's conditions, for digests. It is null if it did not.
ALTER TABLE changes ADD COLUMN met TEXT DEFAULT '[]';
CREATE TABLE condition_states (
    watch TEXT PRIMARY KEY REFERENCES watches (id) ON DELETE CASCADE,
    state TEXT NOT NULL
);
-- When the last of its assets was fetched.
ALTER TABLE captures ADD COLUMN assets_at TEXT;
-- In how many runs in a row a host has failed to serve one of them.
ALTER TABLE captures ADD COLUMN asset_failures INTEGER NOT NULL DEFAULT 0;
CREATE TABLE failed_steps (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    run INTEGER NOT NULL,
    url TEXT NOT NULL,
    reason TEXT NOT NULL,
    screenshot BLOB,
    PRIMARY KEY (watch, number)
);
CREATE TABLE resources (
    watch TEXT NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    capture INTEGER NOT NULL REFERENCES captures (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    url TEXT NOT NULL,
    final_url TEXT NOT NULL,
    content_type TEXT NOT NULL,
    body_hash TEXT NOT NULL,
    etag TEXT,
    last_modified TEXT,
    UNIQUE (capture, role, url)
);
CREATE INDEX resources_by_watch ON resources (watch);
CREATE INDEX resources_by_body ON resources (body_hash);
CREATE TRIGGER drop_unused_resource_body AFTER DELETE ON resources BEGIN
    DELETE FROM bodies WHERE hash = old.body_hash
    AND NOT EXISTS (SELECT 1 FROM resources WHERE body_hash = old.body_hash)
    AND NOT EXISTS (SELECT 1 FROM captures WHERE body_hash = old.body_hash); END;
CREATE TABLE logins (
    watch TEXT PRIMARY KEY REFERENCES watches (id) ON DELETE CASCADE,
    state TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    failures INTEGER NOT NULL,
    sent_at TEXT NOT NULL,
    offered_logout INTEGER NOT NULL
);
CREATE TABLE passed_over (
    watch TEXT PRIMARY KEY REFERENCES watches (id) ON DELETE CASCADE,
    digests BLOB NOT NULL
);
