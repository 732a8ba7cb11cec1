"""What runs held back. The same text on many pages is one row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from watcher.records import HeldBack
from watcher.store.codec import from_row, to_row
from watcher.store.database import Store


def add(
    store: Store, watch_id: str, run: int, held_at: str, held: Iterable[tuple[HeldBack, int]]
) -> None:
    """Each comes with its page's id."""
    page_ids: dict[HeldBack, dict[int, None]] = defaultdict(dict)
    for each, page_id in held:
        page_ids[each][page_id] = None
    store.table("held_back").insert_all(
        to_row(each, watch=watch_id, run=run, held_at=held_at, pages=list(ids))
        for each, ids in page_ids.items()
    )


def drop_older(store: Store, watch_id: str, than: str) -> None:
    store.table("held_back").delete_where("watch = ? AND held_at < ?", [watch_id, than])


@dataclass(frozen=True)
class HeldOnPages:
    run: int
    held: HeldBack
    page_ids: list[int]


def of_runs(store: Store, watch_id: str, first: int, last: int) -> Iterator[HeldOnPages]:
    where = "watch = ? AND run BETWEEN ? AND ?"
    for row in store.table("held_back").rows_where(where, [watch_id, first, last], "run, rowid"):
        yield HeldOnPages(row["run"], from_row(HeldBack, row), json.loads(row["pages"]))


def last_run(store: Store, watch_id: str) -> int | None:
    """The last run that held anything back."""
    run: int | None = store.value("SELECT max(run) FROM held_back WHERE watch = ?", [watch_id])
    return run
