"""The facts of each confirmed version. Like its searchable text, they outlast pruning."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from watcher.records import Check, Fact, Page
from watcher.store.codec import to_json
from watcher.store.database import Store

UNREAD_CAPTURES = "SELECT capture FROM facts WHERE watch = :watch AND facts IS NULL AND capture"

_facts = msgspec.json.Decoder(tuple[Fact, ...])


class VersionFacts(NamedTuple):
    id: int
    page: int
    target: str
    run: int
    at: str
    url: str
    capture: int | None
    """None for a target's version that was pruned before its facts were read."""
    read_with: str
    """A digest of the rules that they were read under."""
    selection: str
    """For a target, a digest of what picked its value."""
    last_seen: str
    """When the page was last read."""
    is_current: bool
    """The page is there, and has no later row."""
    facts: tuple[Fact, ...] | None
    """None until they are read."""


def add(store: Store, watch_id: str, made: Iterable[tuple[Page, Check]], now: str) -> None:
    """A row for each check that accepted new content. Its facts are read after the commit."""
    store.execute_many(
        "INSERT INTO facts (watch, page, run, at, url, capture) VALUES (?, ?, ?, ?, ?, ?)",
        (
            (watch_id, page.id, c.run, _time(c, now), c.capture.url, c.capture.id)
            for page, c in made
            if not c.is_pending and (c.is_version or (c.differs and c.evidence.was_pending))
        ),
    )


def _time(check: Check, now: str) -> str:
    """A capture is used again when a later run gets the same bytes."""
    return check.capture.fetched_at if check.capture.run == check.run else now


def save(store: Store, rows: Iterable[VersionFacts]) -> None:
    with store.transaction():
        store.execute_many(
            "UPDATE facts SET facts = ?, read_with = ?, selection = ? WHERE id = ?",
            ((to_json(row.facts), row.read_with, row.selection, row.id) for row in rows),
        )


def _select(store: Store, condition: str, *values: Any) -> Iterator[VersionFacts]:
    rows = store.execute(
        "SELECT f.id, page, target, run, at, iif(target = '', f.url, p.url), capture, read_with,"
        " selection, coalesce(seen_at, at), presence = 'live' AND status NOT NULL"
        " AND f.id = (SELECT max(id) FROM facts WHERE page = p.id), facts"
        f" FROM facts f JOIN page_states p ON p.id = page WHERE {condition}",
        values,
    )
    return (VersionFacts._make((*row[:-1], row[-1] and _facts.decode(row[-1]))) for row in rows)


def unread(store: Store, watch_id: str, limit: int) -> list[VersionFacts]:
    return list(_select(store, "f.watch = ? AND facts IS NULL LIMIT ?", watch_id, limit))


def of_pages(store: Store, page_ids: list[int]) -> list[VersionFacts]:
    """Oldest first."""
    among = "page IN (SELECT value FROM json_each(?)) ORDER BY f.id"
    return list(_select(store, among, to_json(page_ids)))


def newest(store: Store, watch_id: str) -> list[VersionFacts]:
    """For each page that ever had facts, the last row that has some."""
    last = "SELECT max(id) FROM facts WHERE watch = ? AND facts IS NOT '[]' GROUP BY page"
    return list(_select(store, f"f.id IN ({last}) ORDER BY f.id", watch_id))


def version_of(store: Store, row: VersionFacts) -> int | None:
    sql = "SELECT id FROM versions WHERE page = ? AND run = ? AND captured_at = ?"
    found: int | None = store.value(sql, [row.page, row.run, row.at])
    return found


def stale_pages(store: Store, watch_id: str, read_with: str) -> list[int]:
    """Those that were read under other rules, or not at all."""
    sql = "SELECT DISTINCT page FROM facts WHERE watch = ? AND read_with != ?"
    return store.column(sql, [watch_id, read_with])


def target_pages(store: Store, watch_id: str) -> list[int]:
    sql = "SELECT id FROM page_states WHERE watch = ? AND target != '' AND status NOT NULL"
    return store.column(sql, [watch_id])


def exist(store: Store, watch_id: str, target: str | None, version_id: int | None) -> bool:
    """Whether the watch has or may have any; or one of its targets, or the page of a version."""
    where = "f.watch = :watch AND facts IS NOT '[]'"
    if target:
        where += (
            " AND page IN (SELECT id FROM page_states WHERE watch = :watch AND target = :target)"
        )
    if version_id:
        where += " AND page = (SELECT page FROM versions WHERE id = :version)"
    values = {"watch": watch_id, "target": target, "version": version_id}
    return bool(store.execute(f"SELECT 1 FROM facts f WHERE {where} LIMIT 1", values).fetchone())
