"""When pages went, came back and moved."""

from typing import NamedTuple

from watcher.store.codec import to_json
from watcher.store.database import Store


class PresenceChange(NamedTuple):
    kind: str
    url: str
    to: str | None
    run: int
    at: str
    run_before_at: str
    """When the last run that worked before it ended."""


def presence_changes(store: Store, watch_id: str) -> list[PresenceChange]:
    """Oldest first. It leaves out the additions before any page had gone."""
    rows = store.execute(
        """SELECT kind, url, "to", run, detected_at, coalesce((
            SELECT finished_at FROM runs WHERE watch = :watch AND run < changes.run
            AND error IS NULL AND finished_at NOT NULL ORDER BY run DESC LIMIT 1), detected_at)
        FROM changes WHERE watch = :watch AND kind IN ('added', 'removed', 'moved') AND +cursor >= (
            SELECT min(+cursor) FROM changes WHERE watch = :watch AND kind IN ('removed', 'moved'))
        ORDER BY +cursor""",
        {"watch": watch_id},
    )
    return list(map(PresenceChange._make, rows))


class PageRuns(NamedTuple):
    id: int
    first_run: int
    is_live: int


def pages_with_versions(store: Store, watch_id: str, keys: list[str]) -> dict[str, PageRuns]:
    """By key."""
    rows = store.execute(
        "SELECT key, id, (SELECT run FROM versions WHERE page = p.id ORDER BY id LIMIT 1) AS first,"
        " presence = 'live' AND status NOT NULL FROM page_states p WHERE watch = ? AND target = ''"
        " AND key IN (SELECT value FROM json_each(?)) AND first NOT NULL",
        [watch_id, to_json(keys)],
    )
    return {key: PageRuns(*rest) for key, *rest in rows}


def host_moves(store: Store, watch_id: str) -> list[tuple[int, int]]:
    """The old and new page where a watch was given its site's new host. No change tells of it."""
    left = store.execute(
        "SELECT reference, id FROM page_states"
        " WHERE watch = ? AND status IS NULL AND presence = 'live' AND target = ''",
        [watch_id],
    )
    if not (old := dict(left)):
        return []
    # The new page's first check is of the capture that it inherited.
    inherited = store.execute(
        "SELECT capture, page FROM checks JOIN page_states p ON p.id = page WHERE checks.watch = ?"
        " AND is_baseline AND target = '' AND capture IN (SELECT value FROM json_each(?))",
        [watch_id, to_json(list(old))],
    )
    return [(old[capture], page) for capture, page in inherited if old[capture] != page]
