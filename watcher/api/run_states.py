"""A cheap way to see that a page which shows watches is out of date."""

from watcher.api.watches import one_or_all
from watcher.store import runs
from watcher.store.database import Store, StorePath


def run_states(watch_id: str | None = None, *, db: StorePath = None) -> dict[str, object]:
    """For each watch, a value that differs once it starts or ends a run, or is paused."""
    with Store(db) as store:
        return {
            watch.id: (
                [(run.run, run.finished_at) for run in runs.recent(store, watch.id, 1)],
                runs.is_running(store, watch.id),
                watch.settings.paused,
            )
            for watch in one_or_all(store, watch_id)
        }
