"""Every URL that a watch has seen, and moving stored pages to new URLs.

Versions keep their address, since proofs cover it.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter
from sys import intern

from watcher.discovery.address import Address
from watcher.discovery.passed_over import PassedOver
from watcher.records import UrlState
from watcher.store.database import Store
from watcher.urls import key_without_route, possible_keys

# In the order of the fields of an Address.
_COLUMNS = (
    "key",
    "url",
    "standing",
    "depth",
    "streak",
    "late",
    "new",
    "turn",
    "spellings_checked",
    "scanned",
)
_values = attrgetter(*Address.__match_args__)
_SAVE = (
    f"INSERT OR REPLACE INTO addresses (watch, {', '.join(_COLUMNS)})"
    f" VALUES (?{', ?' * len(_COLUMNS)})"
)


def load(store: Store, watch_id: str) -> dict[str, Address]:
    rows = store.execute(f"SELECT {', '.join(_COLUMNS)} FROM addresses WHERE watch = ?", [watch_id])
    return {
        intern(key): Address(
            intern(key),
            intern(url),
            UrlState(standing),
            depth,
            streak,
            bool(late),
            bool(new),
            turn,
            bool(checked),
            bool(scanned),
        )
        for key, url, standing, depth, streak, late, new, turn, checked, scanned in rows
    }


def save(store: Store, watch_id: str, addresses: Iterable[Address]) -> None:
    rows = ((watch_id, *_values(address)) for address in addresses)
    with store.transaction():
        store.execute_many(_SAVE, rows)


def load_passed_over(store: Store, watch_id: str) -> PassedOver:
    packed = store.value("SELECT digests FROM passed_over WHERE watch = ?", [watch_id])
    return PassedOver(packed or b"")


def save_passed_over(store: Store, watch_id: str, passed_over: PassedOver) -> None:
    if packed := passed_over.packed():
        store.execute("INSERT OR REPLACE INTO passed_over VALUES (?, ?)", [watch_id, packed])


def move_site(store: Store, watch_id: str, new_address: Callable[[str], str]) -> None:
    for table, of_the_site in (("addresses", "1"), ("page_states", "target = ''")):
        where = f"watch = ? AND {of_the_site}"
        rows = store.execute(f"SELECT key, url FROM {table} WHERE {where}", [watch_id]).fetchall()
        store.execute_many(
            f"UPDATE OR IGNORE {table} SET key = ?, url = ? WHERE {where} AND key = ?",
            (
                (
                    dict(zip(possible_keys(url), possible_keys(new), strict=False)).get(key, key),
                    new,
                    watch_id,
                    key,
                )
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
        [new_id, key_without_route(url), url, watch_id, old_id],
    )


def rename_request(store: Store, watch_id: str, old: str, new: str) -> None:
    sql = "UPDATE captures SET request = ? WHERE watch = ? AND request = ?"
    store.execute(sql, [new, watch_id, old])
