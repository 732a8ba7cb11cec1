CREATE INDEX changes_by_kind ON changes (watch, kind);
