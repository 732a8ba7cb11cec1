"""An order of runs in which the watches of a host can share its connections and robots.txt."""

from collections.abc import Sequence
from itertools import zip_longest

from watcher.store import watches
from watcher.store.database import Store, StorePath
from watcher.urls import site_of

MOST_TOGETHER = 10
"""So that a host with very many watches cannot hold the others up for long."""


def by_host(ids: Sequence[str], hosts_at_once: int, db: StorePath) -> list[str]:
    """Moves watches up to the first of their host.

    The watches of a host take turns, so those of `hosts_at_once` hosts are mixed.
    """
    if len(ids) <= hosts_at_once:
        return list(ids)
    with Store(db) as store:
        urls = watches.main_urls(store, ids)
    groups: list[list[str]] = []
    newest: dict[str, list[str]] = {}
    for watch_id in ids:
        host = _host(urls.get(watch_id, ""))
        if host not in newest or len(newest[host]) == MOST_TOGETHER:
            newest[host] = []
            groups.append(newest[host])
        newest[host].append(watch_id)
    mixed = (groups[at : at + hosts_at_once] for at in range(0, len(groups), hosts_at_once))
    return [each for some in mixed for turn in zip_longest(*some) for each in turn if each]


def _host(url: str) -> str:
    """A watch that was just deleted, or whose address is damaged, must not stop the others."""
    try:
        return site_of(url)
    except (KeyError, ValueError):
        return ""
