"""What runs held back. The same text on many pages is one row."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from watcher.records import HeldBack
from watcher.store.codec import to_json
from watcher.store.database import Store


def add(
    store: Store, watch_id: str, run: int, held_at: str, held: Iterable[tuple[HeldBack, int]]
) -> None:
    """Each comes with its page's id."""
    page_ids: dict[HeldBack, dict[int, None]] = defaultdict(dict)
    for each, page_id in held:
        page_ids[each][page_id] = None
    store.execute_many(
        "INSERT INTO held_back (watch, run, held_at, rule, heading, before, after, pages)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(watch_id, run, held_at, each.rule, each.heading, each.before, each.after),
                to_json(list(ids)),
            )
            for each, ids in page_ids.items()
        ),
    )


def drop_older(store: Store, watch_id: str, than: str) -> None:
    store.execute("DELETE FROM held_back WHERE watch = ? AND held_at < ?", [watch_id, than])


@dataclass(frozen=True)
class HeldOnPages:
    run: int
    held: HeldBack
    page_ids: list[int]


def of_runs(store: Store, watch_id: str, first: int, last: int) -> Iterator[HeldOnPages]:
    rows = store.execute(
        "SELECT run, rule, before, after, heading, pages FROM held_back"
        " WHERE watch = ? AND run BETWEEN ? AND ? ORDER BY run, rowid",
        [watch_id, first, last],
    )
    for run, *held, page_ids in rows:
        yield HeldOnPages(run, HeldBack(*held), json.loads(page_ids))


def last_run(store: Store, watch_id: str) -> int | None:
    """The last run that held anything back."""
    run: int | None = store.value("SELECT max(run) FROM held_back WHERE watch = ?", [watch_id])
    return run
