"""A cheap way to see that a page which shows watches is out of date."""

from watcher.store import listing, runs, watches
from watcher.store.database import Store, StorePath


def run_states(watch_id: str | None = None, *, db: StorePath = None) -> dict[str, object]:
    """For each watch, a value that differs once it starts or ends a run, or is paused."""
    with Store(db) as store:
        ids = [watches.get(store, watch_id).id] if watch_id else None
        return {
            timing.id: (
                run,
                finished_at,
                bool(run and not finished_at and runs.is_running(store, timing.id)),
                timing.paused,
            )
            for timing, (run, finished_at) in listing.newest_runs(store, ids)
        }
