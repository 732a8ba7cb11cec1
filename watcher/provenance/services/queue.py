"""Works through the services' queues: briefly after a run, or to the end in the proof worker."""

import logging
from time import monotonic

from watcher.config.schema import Settings
from watcher.errors import WatcherError, describe_error
from watcher.provenance.services.status import (
    PRIVATE,
    Progress,
    count_queued,
    enabled_services,
    missing_extra,
)
from watcher.provenance.services.worker import ServiceError, ServiceTask, copy_queued
from watcher.store import services
from watcher.store.database import Store
from watcher.store.services import Service

SECONDS_AFTER_RUN = 3.0

logger = logging.getLogger(__name__)


def after_run(store: Store, watch_id: str, settings: Settings) -> list[str]:
    """Do what fits into a few seconds, and return warnings. ArchiveBox never fits."""
    quick = [service for service in enabled_services(settings) if service is not Service.ARCHIVEBOX]
    end = monotonic() + SECONDS_AFTER_RUN
    warnings = []
    for turn, service in enumerate(quick):
        # A share each, so that a dead service leaves time for the next.
        deadline = monotonic() + (end - monotonic()) / (len(quick) - turn)
        progress = _serve(store, watch_id, settings, service, deadline)
        if progress.error:
            warnings.append(progress.error)
        if PRIVATE in progress.skipped:
            warnings.append(f"IPFS did not get every new version: {PRIVATE}.")
    return warnings


def work(store: Store, watch_id: str, settings: Settings) -> list[Progress]:
    """One pass over all that is queued."""
    return [
        _serve(store, watch_id, settings, service, None) for service in enabled_services(settings)
    ]


def _serve(
    store: Store, watch_id: str, settings: Settings, service: Service, deadline: float | None
) -> Progress:
    progress = Progress(watch_id, service.value)
    try:
        with services.claim(store, watch_id, service) as is_ours:
            progress.busy = not is_ours
            if is_ours and count_queued(store, watch_id, settings, service):
                _run_task(service, ServiceTask(store, watch_id, settings, progress, deadline))
        progress.waiting = count_queued(store, watch_id, settings, service)
    except Exception as error:
        if not isinstance(error, WatcherError):
            logger.exception("The work for %s failed", service)
        progress.error = describe_error(error)
    return progress


def _run_task(service: Service, task: ServiceTask) -> None:
    if service is Service.TIMESTAMPS and (missing := missing_extra()):
        task.progress.error = missing
        return
    try:
        if not _do(service, task):
            return
    except ServiceError as error:
        cause = str(error)
        task.progress.error = (
            f"{cause[0].upper()}{cause[1:]}; the work stays queued for `watcher proof-worker`."
        )
    services.save_problem(task.store, task.watch_id, service, task.progress.error)


def _do(service: Service, task: ServiceTask) -> bool:
    """Returns whether anything was due, without which the last problem still stands."""
    if service is Service.TIMESTAMPS:
        from watcher.provenance.services.anchoring import Anchoring

        return Anchoring(task).advance()
    if service is Service.IPFS:
        from watcher.provenance.services.ipfs import Ipfs

        copy_queued(task, service, Ipfs(task))
    else:
        from watcher.provenance.services.archivebox import ArchiveBox

        copy_queued(task, service, ArchiveBox(task))
    return True
