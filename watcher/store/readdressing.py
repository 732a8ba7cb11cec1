"""Giving stored pages another address. Versions keep theirs, since proofs cover it."""

from __future__ import annotations

from collections.abc import Callable

from watcher.store.database import Store
from watcher.urls import page_key


def move_site(store: Store, watch_id: str, new_address: Callable[[str], str]) -> None:
    for table, of_the_site in (("addresses", "1"), ("page_states", "target = ''")):
        where = f"watch = ? AND {of_the_site}"
        rows = store.execute(f"SELECT key, url FROM {table} WHERE {where}", [watch_id]).fetchall()
        store.execute_many(
            f"UPDATE OR IGNORE {table} SET key = ?, url = ? WHERE {where} AND key = ?",
            (
                (page_key(new) if key == page_key(url) else key, new, watch_id, key)
                for key, url in rows
                if (new := new_address(url)) != url
            ),
        )


def target_addresses(store: Store, watch_id: str) -> set[tuple[str, str]]:
    """The id and address of each target that the last run had."""
    sql = "SELECT target, url FROM page_states WHERE watch = ? AND target != '' AND status NOT NULL"
    return set(store.execute(sql, [watch_id]))


def move_target(store: Store, watch_id: str, old_id: str, new_id: str, url: str) -> None:
    store.execute(
        "UPDATE OR IGNORE page_states SET target = ?, key = ?, url = ?"
        " WHERE watch = ? AND target = ? AND status NOT NULL",
        [new_id, page_key(url), url, watch_id, old_id],
    )


def rename_request(store: Store, watch_id: str, old: str, new: str) -> None:
    sql = "UPDATE captures SET request = ? WHERE watch = ? AND request = ?"
    store.execute(sql, [new, watch_id, old])
