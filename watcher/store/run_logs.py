"""The logs of a watch's latest runs."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from watcher.records import LogLine
from watcher.store.codec import compress, decompress
from watcher.store.database import Store

RUNS_KEPT = 100


def save(store: Store, watch_id: str, run: int, lines: Sequence[LogLine]) -> None:
    with store.transaction():
        store.execute(
            "DELETE FROM run_logs WHERE watch = ? AND run <= ?", [watch_id, run - RUNS_KEPT]
        )
        store.execute(
            "INSERT OR REPLACE INTO run_logs VALUES (?, ?, ?)",
            [watch_id, run, compress(msgspec.json.encode(lines))],
        )


def get(store: Store, watch_id: str, run: int) -> list[LogLine] | None:
    packed = store.value("SELECT zstd FROM run_logs WHERE watch = ? AND run = ?", [watch_id, run])
    return msgspec.json.decode(decompress(packed), type=list[LogLine]) if packed else None
