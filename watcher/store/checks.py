"""The checks of each page that a replay needs, with the evidence that their runs used."""

import sqlite3
from collections.abc import Iterable
from itertools import accumulate, groupby
from operator import itemgetter

import msgspec

from watcher.records import Check, Evidence, Page
from watcher.store import captures
from watcher.store.codec import to_json
from watcher.store.database import Store

_FLAGS = ("is_baseline", "is_new", "differs", "is_pending")
_FIRST_CAPTURE_COLUMN = 8


def add(store: Store, watch_id: str, made: Iterable[tuple[Page, Check]]) -> None:
    store.table("checks").insert_all(
        {
            "watch": watch_id,
            "page": page.id,
            "run": check.run,
            "capture": check.capture.id,
            "read_run": check.read_run,
            "evidence": to_json(check.evidence),
            **{flag: getattr(check, flag) for flag in _FLAGS},
        }
        for page, check in made
    )


def drop_stale(store: Store, watch_id: str) -> None:
    """Drop the checks that found only noise, once their captures are gone."""
    store.table("checks").delete_where(
        "watch = ? AND NOT differs AND NOT EXISTS (SELECT 1 FROM captures WHERE id = capture)",
        [watch_id],
    )


def runs_that_read(store: Store, watch_id: str) -> list[int]:
    sql = "SELECT run FROM runs WHERE watch = ? AND error IS NULL AND finished_at NOT NULL"
    return store.column(sql, [watch_id])


def of_page(store: Store, watch_id: str, page_id: int, first: int, last: int) -> list[Check]:
    """Those of the runs from `first` to `last`."""
    found = _select(
        store, watch_id, "page = ? AND checks.run BETWEEN ? AND ?", page_id, first, last
    )
    return found.get(page_id, [])


def by_page(store: Store, watch_id: str) -> dict[int, list[Check]]:
    return _select(store, watch_id, "1")


def _select(store: Store, watch_id: str, condition: str, *values: int) -> dict[int, list[Check]]:
    """Oldest first. For a capture that was dropped, one with the same content stands in."""
    rows = store.execute(
        f"SELECT page, checks.run, read_run, evidence, {', '.join(_FLAGS)}, {captures.COLUMNS}"
        " FROM checks LEFT JOIN captures ON captures.id = capture"
        f" WHERE checks.watch = ? AND {condition} ORDER BY page, checks.run, checks.rowid",
        [watch_id, *values],
    )
    rows.row_factory = sqlite3.Row
    found = {page: _checks(list(own)) for page, own in groupby(rows, itemgetter("page"))}
    return {page: own for page, own in found.items() if own}


def _checks(rows: list[sqlite3.Row]) -> list[Check]:
    # Rows with the same number here found the same content.
    contents = list(accumulate(row["is_baseline"] or row["is_new"] for row in rows))
    stand_ins = {
        content: row
        for content, row in zip(contents, rows, strict=True)
        if row["id"] and row["differs"]
    }
    return [
        Check(
            row["run"],
            captures.from_row(source[_FIRST_CAPTURE_COLUMN:]),
            read_run=row["read_run"],
            evidence=msgspec.json.decode(row["evidence"], type=Evidence),
            **{flag: bool(row[flag]) for flag in _FLAGS},
        )
        for content, row in zip(contents, rows, strict=True)
        if (source := row if row["id"] else row["differs"] and stand_ins.get(content))
    ]
