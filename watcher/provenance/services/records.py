"""What is told about outside services. Field names are the JSON keys."""

from __future__ import annotations

from dataclasses import dataclass, field

from watcher.records import Record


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
