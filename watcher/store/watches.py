"""Watches: their settings, memory between runs, incidents and scrapyd nodes."""

import difflib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import msgspec
from msgspec.json import decode

from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.config.tags import has_any, parse_tags
from watcher.config.trust import Trust
from watcher.errors import NotFoundError, UsageError
from watcher.records import Incident
from watcher.store import captures, search_index
from watcher.store.codec import from_row, to_json, to_row
from watcher.store.database import Store


class WatchMemory(msgspec.Struct, omit_defaults=True):
    start_url: str | None = None
    home: str | None = None
    """Where `start_url` led when it was first read."""
    leads_to: str | None = None
    """Where it last led, if that was out of scope."""
    reach: str = ""
    """A digest of the settings that decide which addresses are in scope."""
    sitemaps_read: list[str] = []
    sitemaps_unread: list[str] = []
    has_unread_pages: bool = False
    """The last run left some that no run has read, though `max_pages` is not set."""
    tried_templates: dict[str, list[str]] = {}
    """For each template of an empty container, the pages on which the browser left it empty."""
    filled_templates: set[str] = set()
    retry_after: dict[str, str] = {}
    """Until when each host, or the digest of each address, has asked to be left alone."""
    logout_links: list[str] = []
    """The keys of the links that only their text shows to log out."""
    matched_steps: set[str] = set()
    """Digests of the steps with `repeat` whose selector has matched."""
    reset_state_done: bool = False
    config_file: str | None = None
    """The settings file that the watch is named after."""
    config_keys: list[str] = []
    """The settings that its file or inline JSON last gave."""
    former_ids: list[str] = []
    """The ids that it had before it was renamed, oldest first."""
    alone_until: str = ""
    """A run of it stalled or ended its process, so until then it shares none with other watches."""


@dataclass
class StoredWatch:
    id: str
    settings: Settings
    created_at: str
    published_cursor: int
    memory: WatchMemory
    trust: Trust

    @property
    def first_id(self) -> str:
        """Its feed's ids and secret are derived from this, so a rename does not change them."""
        return next(iter(self.memory.former_ids), self.id)


def _where(store: Store, test: str, *parameters: str) -> list[StoredWatch]:
    """Oldest first."""
    columns = "id, settings, created_at, published_cursor, memory, trust"
    rows = store.execute(f"SELECT {columns} FROM watches WHERE {test} ORDER BY rowid", parameters)
    return [
        StoredWatch(
            watch_id,
            decode(settings, type=Settings, strict=False),
            created_at,
            cursor,
            decode(memory, type=WatchMemory, strict=False),
            decode(trust, type=Trust, strict=False),
        )
        for watch_id, settings, created_at, cursor, memory, trust in rows.fetchall()
    ]


def find(store: Store, watch_id: str) -> StoredWatch | None:
    if not isinstance(watch_id, str):
        raise UsageError(f"A watch is named by its id, and not by a {type(watch_id).__name__}.")
    return next(iter(_where(store, "id = ?", watch_id)), None)


def get(store: Store, watch_id: str) -> StoredWatch:
    if watch := find(store, watch_id):
        return watch
    if renamed := once_named(store, watch_id):
        raise NotFoundError(f"The watch {watch_id!r} was renamed; use {renamed[-1].id!r}.")
    nearest = difflib.get_close_matches(watch_id, store.column("SELECT id FROM watches"), n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else "`watcher list` shows those there are."
    raise NotFoundError(f"There is no watch {watch_id!r} in {store.path}; {advice}")


def every(store: Store) -> list[StoredWatch]:
    """All watches, oldest first."""
    return _where(store, "1")


def with_ids(store: Store, ids: Collection[str]) -> list[StoredWatch]:
    """Those that exist, oldest first."""
    return _where(store, "id IN (SELECT value FROM json_each(?))", to_json(ids))


def main_urls(store: Store, ids: Collection[str]) -> dict[str, str]:
    """Each watch's URL, or that of its first target."""
    rows = store.execute(
        "SELECT id, coalesce(url, json_extract(settings, '$.targets[0].url'), '') FROM watches"
        " WHERE id IN (SELECT value FROM json_each(?))",
        [to_json(ids)],
    )
    return dict(rows)


def once_named(store: Store, former_id: str) -> list[StoredWatch]:
    """The watches that had this id before they were renamed."""
    return _where(store, "? IN (SELECT value FROM json_each(memory, '$.former_ids'))", former_id)


def with_tags(store: Store, tags: Collection[str]) -> list[StoredWatch]:
    """The watches that have any of the tags, oldest first. With no tags, all watches."""
    wanted = parse_tags(tags)
    if tags and not wanted:
        raise UsageError("The tag is empty; give one like vendors.")
    return [watch for watch in every(store) if not wanted or has_any(watch.settings.tags, wanted)]


def add(store: Store, watch_id: str, settings: Settings, trust: Trust, created_at: str) -> None:
    store.table("watches").insert(
        {
            "id": watch_id,
            "url": settings.url,
            "settings": to_json(settings),
            "trust": to_json(trust),
            "created_at": created_at,
        }
    )


def save_settings(store: Store, watch_id: str, settings: Settings) -> None:
    store.table("watches").update(watch_id, {"url": settings.url, "settings": to_json(settings)})


def save_trust(store: Store, watch_id: str, trust: Trust) -> None:
    store.table("watches").update(watch_id, {"trust": to_json(trust)})


def save_memory(store: Store, watch_id: str, memory: WatchMemory) -> None:
    with store.transaction():
        sql = "UPDATE watches SET memory = :memory WHERE id = :id AND memory != :memory"
        store.execute(sql, {"id": watch_id, "memory": to_json(memory)})


def mark_published(store: Store, watch_id: str, cursor: int) -> None:
    store.table("watches").update(watch_id, {"published_cursor": cursor})


def delete(store: Store, *watch_ids: str) -> None:
    with store.transaction():
        search_index.forget(store, *watch_ids)
        for watch_id in watch_ids:
            hashes = captures.body_hashes(store, watch_id)
            store.table("watches").delete_where("id = ?", [watch_id])
            captures.drop_unused_bodies(store, hashes)


def secrets_of(watch: StoredWatch, settings: Settings | None = None) -> Secrets:
    return Secrets(settings or watch.settings, os.environ if watch.trust.environment else {})


@dataclass
class Placement:
    """The scrapyd node that a dispatched watch lives on."""

    watch: str
    node: str
    has_history: bool = False
    """The node is known to have run it."""
    dispatched_at: str | None = None
    error: str | None = None
    """Why its last dispatch failed, as far as is known here."""


def find_placement(store: Store, watch_id: str) -> Placement | None:
    row = next(store.table("placements").rows_where("watch = ?", [watch_id]), None)
    return from_row(Placement, row) if row else None


def save_placement(store: Store, placement: Placement) -> None:
    store.table("placements").insert(to_row(placement), replace=True)


def count_by_node(store: Store) -> Counter[str]:
    return Counter(dict(store.execute("SELECT node, count(*) FROM placements GROUP BY node")))


def incidents(store: Store, watch_id: str) -> dict[str, Incident]:
    """What is failing now, by key."""
    rows = store.table("incidents").rows_where("watch = ?", [watch_id])
    return {row["key"]: from_row(Incident, row) for row in rows}


def rename_target_incidents(store: Store, watch_id: str, new_ids: Mapping[str, str]) -> None:
    """An edited target has a new id, and keeps its incident."""
    store.execute_many(
        "UPDATE OR REPLACE incidents SET key = ? WHERE watch = ? AND key = ?",
        ((f"target {new}", watch_id, f"target {old}") for old, new in new_ids.items()),
    )


def save_incidents(store: Store, watch_id: str, current: Iterable[Incident]) -> None:
    """Replaces all that the watch had."""
    with store.transaction():
        store.table("incidents").delete_where("watch = ?", [watch_id])
        store.table("incidents").insert_all(to_row(each, watch=watch_id) for each in current)
