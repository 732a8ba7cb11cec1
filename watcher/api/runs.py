"""A watch's runs, and the log of each."""

from watcher.errors import NotFoundError, UsageError
from watcher.records import LogLine, RunRecord
from watcher.store import runs, secrets, watches
from watcher.store.database import Store, StorePath


def list_runs(watch_id: str, limit: int, offset: int, *, db: StorePath = None) -> list[RunRecord]:
    """Newest first."""
    with Store(db) as store:
        return runs.recent(store, watches.get(store, watch_id).id, limit, offset)


def run_log(watch_id: str, run: int | None = None, *, db: StorePath = None) -> list[LogLine]:
    """By default of the last run, even if it has not ended."""
    with Store(db) as store:
        watches.get(store, watch_id)
        newest = runs.recent(store, watch_id, 1)
        if not newest:
            if placement := watches.find_placement(store, watch_id):
                raise UsageError(f"{watch_id} runs on {placement.node}; read its log there.")
            raise NotFoundError(f"{watch_id} has not run yet; start with `watcher run {watch_id}`.")
        number = newest[0].run if run is None else run
        if not 0 < number <= newest[0].run:
            raise NotFoundError(f"There is no run {number}; the watch has had {newest[0].run}.")
        (record,) = runs.recent(store, watch_id, 1, newest[0].run - number)
        began = LogLine(record.started_at, "info", f"Run {number} of {watch_id} began.")
        if lines := runs.log(store, watch_id, number):
            return [began, *secrets.redactor(store, watch_id).record(lines)]
        at = record.finished_at or record.started_at
        if record.summary is None and runs.is_running(store, watch_id):
            return [began, LogLine(at, "info", "It is still running.")]
        error = record.summary.error if record.summary else runs.KILLED
        if error:
            return [began, LogLine(at, "error", error)]
        return [began, LogLine(at, "info", "Its log has not been kept.")]
