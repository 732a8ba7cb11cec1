"""The checks of each page that a replay needs, with the evidence that their runs used."""

from collections.abc import Iterable
from itertools import accumulate, groupby
from typing import Any

import msgspec

from watcher.records import Check, Evidence, Page
from watcher.store import captures
from watcher.store.codec import to_json
from watcher.store.database import Store

_FLAGS = ("is_baseline", "is_new", "differs", "is_pending")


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
    """Those that found only noise go with their captures."""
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
    found = {page: _checks(list(own)) for page, own in groupby(rows, lambda row: row[0])}
    return {page: own for page, own in found.items() if own}


def _checks(rows: list[Any]) -> list[Check]:
    edits = list(accumulate(row[4] or row[5] for row in rows))
    kept = {edit: row[8:] for edit, row in zip(edits, rows, strict=True) if row[8] and row[6]}
    return [
        Check(
            row[1],
            captures.from_row(capture),
            read_run=row[2],
            evidence=msgspec.json.decode(row[3], type=Evidence),
            **dict(zip(_FLAGS, map(bool, row[4:8]), strict=True)),
        )
        for edit, row in zip(edits, rows, strict=True)
        if (capture := row[8:] if row[8] else row[6] and kept.get(edit))
    ]
