"""The status of the services' queues. Nothing here writes, or uses the network."""

from dataclasses import dataclass, field
from pathlib import PurePath

from watcher import extras
from watcher.config.schema import Settings
from watcher.records import Record
from watcher.store import services
from watcher.store.database import Store
from watcher.store.services import Service

PRIVATE = "private pages are sent only once the watch has share_private = true"
_QUEUED = "Queued for `watcher proof-worker`."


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
    """Another process had this work in hand."""
    error: str | None = None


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
        return services.count_owed_copies(store, watch_id, service) + allowed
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
