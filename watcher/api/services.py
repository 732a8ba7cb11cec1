"""The work that waits for outside services."""

from collections.abc import Iterator, Sequence

from watcher import clock, extras
from watcher.errors import WatcherError
from watcher.provenance import services
from watcher.provenance.sealing import seal
from watcher.provenance.services import Progress
from watcher.store import watches
from watcher.store.database import Store, StorePath
from watcher.watches.privacy import label_captures


def work_off(watch_ids: Sequence[str] = (), *, db: StorePath = None) -> Iterator[Progress]:
    """Seal, submit, retry and upgrade, for the given watches or all of them.

    A failure is told in its Progress and stops nothing else. If timestamps are on without their
    extra, UsageError is raised once the rest is done.
    """
    wants_timestamps = False
    with Store(db) as store:
        named = [watches.get(store, watch_id) for watch_id in dict.fromkeys(watch_ids)]
        for listed in named or watches.every(store):
            # Read again, since the watches before it may have taken hours.
            watch = watches.find(store, listed.id)
            if watch is None:
                continue
            try:
                seal(store, watch.id, clock.stamp())
                label_captures(store, watch.id, watch.settings)
            except WatcherError as error:
                yield Progress(watch.id, "sealing", error=str(error))
            wants_timestamps |= watch.settings.timestamps
            yield from services.work(store, watch.id, watch.settings)
    if wants_timestamps:
        extras.require("provenance", "OpenTimestamps")
