"""Which versions still lack their assets."""

from watcher.store.database import Store

MAX_RETRIES = 5


def lacking(store: Store, watch_id: str, run: int) -> list[int]:
    """The captures of the run's versions, and of the present version of each page that it read.

    The newest come first.
    """
    return store.column(
        "SELECT DISTINCT c.id FROM versions v JOIN captures c ON c.id = v.capture"
        " JOIN page_states p ON p.id = v.page WHERE v.watch = :watch"
        " AND (assets_at IS NULL OR asset_failures BETWEEN 1 AND :retries)"
        " AND (v.run = :run OR json_extract(memory, '$.read_run') = :run"
        "  AND NOT EXISTS (SELECT 1 FROM versions WHERE page = v.page AND id > v.id))"
        " ORDER BY v.run DESC, v.id",
        {"watch": watch_id, "run": run, "retries": MAX_RETRIES},
    )


def record_try(store: Store, capture_id: int, at: str, has_failed: bool) -> None:
    with store.transaction():
        store.execute(
            "UPDATE captures SET assets_at = ?, asset_failures = (asset_failures + 1) * ?"
            " WHERE id = ?",
            [at, has_failed, capture_id],
        )


def fetched_at(store: Store, capture_id: int) -> str | None:
    """None unless the capture has its assets."""
    at: str | None = store.value("SELECT assets_at FROM captures WHERE id = ?", [capture_id])
    return at
