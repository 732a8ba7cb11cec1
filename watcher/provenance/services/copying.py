"""Handing each version that is owed to a service that keeps copies."""

from __future__ import annotations

from typing import Protocol

from watcher.provenance.services.status import PRIVATE
from watcher.provenance.services.worker import CopyError, ServiceError, ServiceWorker
from watcher.records import Version
from watcher.store import privacy, services, versions
from watcher.store.services import Copy, Service

# After this many in a row the fault is the service's, and the rest can wait.
MAX_FAILURES_IN_A_ROW = 5


class Copier(Protocol):
    def objection(self, version: Version) -> str | None:
        """Why the version is never to be sent."""

    def copy(self, version: Version) -> Copy:
        """Returns only once the copy is known to exist; else raises ServiceError."""


def copy_owed(worker: ServiceWorker, service: Service, copier: Copier) -> None:
    store, watch_id, progress = worker.store, worker.watch_id, worker.progress
    failure, in_a_row = None, 0
    if worker.settings.share_private:
        services.release_withheld(store, watch_id, service)
    for version_id in services.queue_copies(store, watch_id, service):
        if not worker.has_time() or in_a_row == MAX_FAILURES_IN_A_ROW:
            break
        version = versions.get(store, version_id)
        if reason := copier.objection(version):
            services.skip_copy(store, watch_id, service, version_id, reason)
            progress.skipped[reason] = progress.skipped.get(reason, 0) + 1
            continue
        if not worker.settings.share_private and privacy.is_private(store, version.capture):
            services.withhold_copy(store, watch_id, service, version_id)
            progress.skipped[PRIVATE] = progress.skipped.get(PRIVATE, 0) + 1
            continue
        try:
            made = copier.copy(version)
        except ServiceError as error:
            if progress.copied and not worker.has_time():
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
