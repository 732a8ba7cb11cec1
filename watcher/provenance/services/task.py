"""What the services share: their errors, their time limit, and the loop that copies versions."""

from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol

from watcher.config.schema import Settings
from watcher.errors import WatcherError
from watcher.records import Record, Version
from watcher.store import captures, services, versions
from watcher.store.database import Store
from watcher.store.services import Copy, Service

PRIVATE = "private pages are sent only once the watch has share_private = true"
REPLACED = "the page has changed again or gone, so a snapshot would not show it"
REQUEST_SECONDS = 30
# With less time than this, even a healthy service would not answer.
MIN_SECONDS = 0.25
# After this many failures in a row the service counts as down, and the rest can wait.
MAX_FAILURES_IN_A_ROW = 5


class ServiceError(WatcherError):
    """The service cannot work now. The message is a clause that names it."""


class CopyError(ServiceError):
    """One version was not copied; the next may be."""


@dataclass
class Progress(Record):
    """What one pass did for one service of one watch."""

    watch: str
    service: str
    submitted: int = 0
    anchored: int = 0
    verified: int = 0
    copied: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    """Versions that were not sent and are not retried, counted by reason."""
    waiting: int = 0
    busy: bool = False
    """Another process was doing this work."""
    error: str | None = None


@dataclass(frozen=True)
class ServiceTask:
    """One pass over what is queued for one service of one watch."""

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


class Copier(Protocol):
    def reason_to_skip(self, version: Version) -> str | None:
        """Why the version is never to be sent."""

    def copy(self, version: Version) -> Copy:
        """Returns only once the copy is known to exist; else raises ServiceError."""


def copy_queued(task: ServiceTask, service: Service, copier: Copier) -> None:
    store, watch_id, progress = task.store, task.watch_id, task.progress
    failure, in_a_row = None, 0
    if task.settings.share_private:
        services.release_withheld(store, watch_id, service)
    for version_id in services.queue_copies(store, watch_id, service):
        if not task.has_time() or in_a_row == MAX_FAILURES_IN_A_ROW:
            break
        version = versions.get(store, version_id)
        if reason := copier.reason_to_skip(version):
            services.skip_copy(store, watch_id, service, version_id, reason)
        elif not task.settings.share_private and captures.is_private(store, version.capture):
            services.withhold_copy(store, watch_id, service, version_id)
            reason = PRIVATE
        if reason:
            progress.skipped[reason] = progress.skipped.get(reason, 0) + 1
            continue
        try:
            made = copier.copy(version)
        except ServiceError as error:
            if progress.copied and not task.has_time():
                # The service works; it is the run's time that is up.
                break
            services.fail_copy(store, watch_id, service, version_id, str(error))
            if not isinstance(error, CopyError):
                raise
            failure, in_a_row = failure or error, in_a_row + 1
        else:
            services.save_copy(store, watch_id, service, version_id, made)
            progress.copied += 1
            in_a_row = 0
    if failure:
        raise failure
