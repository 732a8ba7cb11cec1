"""The services' queues: what waits in them, and working through them."""

import logging
from dataclasses import dataclass
from pathlib import PurePath
from time import monotonic

from watcher import extras, utils
from watcher.config.schema import Settings
from watcher.errors import WatcherError, describe_error
from watcher.provenance.services.task import (
    PRIVATE,
    REPLACED,
    Progress,
    ServiceError,
    ServiceTask,
    copy_queued,
)
from watcher.records import Record
from watcher.store import services
from watcher.store.database import Store
from watcher.store.services import Service

SECONDS_AFTER_RUN = 3.0
ARCHIVEBOX_SECONDS_AFTER_RUN = 60.0
_QUEUED = "Queued for `watcher proof-worker`."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Waiting(Record):
    service: str
    count: int
    """Seals for timestamps, versions for the others."""
    reason: str


@dataclass(frozen=True)
class Copies(Record):
    ipfs_cid: str | None = None
    archivebox: str | None = None
    """A link if `archivebox_url` is set, else the snapshot's folder."""
    archivebox_at: str | None = None
    """When ArchiveBox fetched the live page, which is later than the version was captured."""


def enabled_services(settings: Settings) -> list[Service]:
    switches = {
        Service.TIMESTAMPS: settings.timestamps,
        Service.IPFS: settings.ipfs_api,
        Service.ARCHIVEBOX: settings.archivebox_dir,
    }
    return [service for service, switch in switches.items() if switch]


def missing_extra() -> str | None:
    if extras.is_installed("provenance"):
        return None
    return f"OpenTimestamps is not installed; {extras.how_to_install('provenance')}."


def count_queued(store: Store, watch_id: str, settings: Settings, service: Service) -> int:
    if service is not Service.TIMESTAMPS:
        allowed = services.count_withheld(store, watch_id, service) if settings.share_private else 0
        return services.count_queued_copies(store, watch_id, service) + allowed
    unfinished = services.unfinished_anchors(
        store, watch_id, unchecked_too=bool(settings.bitcoin_api)
    )
    return services.count_unsubmitted(store, watch_id) + len(unfinished)


def waiting(store: Store, watch_id: str, settings: Settings) -> list[Waiting]:
    """An entry for each service that has queued work, and for each that waits for consent."""
    entries = []
    for service in enabled_services(settings):
        if count := count_queued(store, watch_id, settings, service):
            entries.append(Waiting(service.value, count, _reason(store, watch_id, service)))
        withheld = services.count_withheld(store, watch_id, service)
        if withheld and not settings.share_private:
            entries.append(Waiting(service.value, withheld, f"Not sent: {PRIVATE}."))
    return entries


def _reason(store: Store, watch_id: str, service: Service) -> str:
    problem = services.problem(store, watch_id, service)
    if service is not Service.TIMESTAMPS:
        return problem or _QUEUED
    if problem := missing_extra() or problem:
        return problem
    if services.count_unsubmitted(store, watch_id):
        return _QUEUED
    if services.unfinished_anchors(store, watch_id, unchecked_too=False):
        return "Pending until a calendar has put it into a Bitcoin block, which takes some hours."
    return "Anchored, and queued for `watcher proof-worker` to check the block's header."


def copies_of(store: Store, version_id: int, settings: Settings) -> Copies:
    added = services.copy(store, version_id, Service.IPFS)
    cid = added.location if added else None
    snapshot = services.copy(store, version_id, Service.ARCHIVEBOX)
    if snapshot is None:
        return Copies(cid)
    place = snapshot.location
    if settings.archivebox_url:
        place = f"{settings.archivebox_url.rstrip('/')}/archive/{PurePath(place).name}/index.html"
    return Copies(cid, place, snapshot.made_at)


def after_run(store: Store, watch_id: str, settings: Settings) -> list[str]:
    """Do what fits into a few seconds, and return warnings. ArchiveBox has its own time."""
    quick = [service for service in enabled_services(settings) if service is not Service.ARCHIVEBOX]
    end = monotonic() + SECONDS_AFTER_RUN
    passes = []
    for turn, service in enumerate(quick):
        # Each gets a share of the time, so that a dead service leaves some for the next.
        deadline = monotonic() + (end - monotonic()) / (len(quick) - turn)
        passes.append(_work_on(store, watch_id, settings, service, deadline))
    # Only for new versions, so that an ArchiveBox that hangs does not slow the quiet runs.
    if settings.archivebox_dir and services.has_unqueued(store, watch_id, Service.ARCHIVEBOX):
        deadline = monotonic() + ARCHIVEBOX_SECONDS_AFTER_RUN
        passes.append(_work_on(store, watch_id, settings, Service.ARCHIVEBOX, deadline))
    warnings = []
    for progress in passes:
        if progress.error:
            warnings.append(progress.error)
        if PRIVATE in progress.skipped:
            name = "IPFS" if progress.service == Service.IPFS else "ArchiveBox"
            warnings.append(f"{name} did not get every new version: {PRIVATE}.")
        if missed := progress.skipped.get(REPLACED):
            versions = utils.count(missed, "version")
            warnings.append(f"ArchiveBox will not get {versions}: {REPLACED}.")
    return warnings


def work(store: Store, watch_id: str, settings: Settings) -> list[Progress]:
    """One pass over all that is queued."""
    return [
        _work_on(store, watch_id, settings, service, None) for service in enabled_services(settings)
    ]


def _work_on(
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
        if service is Service.TIMESTAMPS:
            from watcher.provenance.services.anchoring import Anchoring

            if not Anchoring(task).advance():
                # Nothing was due, so the last problem stays.
                return
        elif service is Service.IPFS:
            from watcher.provenance.services.ipfs import Ipfs

            copy_queued(task, service, Ipfs(task))
        else:
            from watcher.provenance.services.archivebox import ArchiveBox

            copy_queued(task, service, ArchiveBox(task))
    except ServiceError as error:
        cause = str(error)
        task.progress.error = (
            f"{cause[0].upper()}{cause[1:]}; the work stays queued for `watcher proof-worker`."
        )
    services.save_problem(task.store, task.watch_id, service, task.progress.error)
