"""One turn of work for one service of one watch."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from time import monotonic

from watcher.config.schema import Settings
from watcher.errors import WatcherError
from watcher.provenance.services.records import Progress
from watcher.store.database import Store
from watcher.utils import timestamp

REQUEST_SECONDS = 30
# With less time than this, even a sound service would be blamed for not answering.
MIN_SECONDS = 0.25


class ServiceError(WatcherError):
    """The service cannot work now. The message is a clause that names it."""


class CopyError(ServiceError):
    """One version was not copied; the next may be."""


@dataclass(frozen=True)
class ServiceWorker:
    store: Store
    watch_id: str
    settings: Settings
    progress: Progress
    deadline: float | None
    """On the monotonic clock. A run has one; the proof worker has none."""

    def has_time(self) -> bool:
        return self.seconds() > MIN_SECONDS

    def seconds(self) -> float:
        """How long the next request may take."""
        return REQUEST_SECONDS if self.deadline is None else self.deadline - monotonic()


def stamp(ago: timedelta = timedelta()) -> str:
    return timestamp(datetime.now(UTC) - ago)
