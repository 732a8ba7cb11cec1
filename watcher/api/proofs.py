"""Sealing, proving and verifying versions, and sending them to outside services."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from watcher import clock, extras
from watcher.api.changes import Moment, moment
from watcher.api.watches import page_address, require_store
from watcher.errors import NotFoundError, UsageError, WatcherError
from watcher.history.timelines import Timelines
from watcher.provenance import bundles, services, verifying
from watcher.provenance.bundles import bundle_of
from watcher.provenance.chain import VerificationResult
from watcher.provenance.sealing import seal
from watcher.provenance.services import Progress
from watcher.records import Record, Version
from watcher.store import captures, pages, seals, versions, watches
from watcher.store.database import Store, StorePath
from watcher.watches.privacy import label_captures

NOTHING_TO_VERIFY = VerificationResult(
    True, notes=["There is nothing to verify: no version is stored yet."]
)


@dataclass(frozen=True)
class Sealed(Record):
    """A watch's newest seal. One with no versions has size 0 and no root."""

    watch: str
    added: int
    size: int
    root: str | None
    sealed_at: str | None


@dataclass(frozen=True)
class Proof:
    bundle: bytes
    is_private: bool


def seal_watch(watch_id: str, *, db: StorePath = None) -> Sealed:
    """Seal whatever versions are not sealed yet."""
    with Store(db) as store, store.transaction():
        watches.get(store, watch_id)
        before = seals.tree_size(store, watch_id)
        made = seal(store, watch_id, clock.stamp())
        newest = made or seals.newest(store, watch_id)
    if newest is None:
        return Sealed(watch_id, 0, 0, None, None)
    added = made.size - before if made else 0
    return Sealed(watch_id, added, newest.size, newest.root.hex(), newest.sealed_at)


def prove(watch_id: str, url: str, *, at: Moment | None = None, db: StorePath = None) -> Proof:
    """The proof of a page's newest version, or of the one it had at a time or a day's end."""
    until = None if at is None else moment(at, end_of_day=True)
    with Store(db) as store:
        address = page_address(store, watch_id, url)
        # Each target on a page keeps the whole of it, so any of them may have the version.
        ids = pages.ids_at(store, watch_id, address)
        timelines = Timelines(store, watch_id)
        found = (version for each in ids for version in timelines.versions(each))
        history = sorted(found, key=lambda version: version.id)
        if not history:
            raise NotFoundError(
                f"{url} has no version, for it was never read; `watcher pages {watch_id}` says why."
            )
        by_then = [each for each in history if until is None or each.captured_at <= until]
        if not by_then:
            raise NotFoundError(
                f"{url} has no version by {until}; give a time from {history[0].captured_at} on."
            )
        return _prove(store, by_then[-1])


def prove_version(version_id: int, *, db: StorePath = None) -> bytes:
    with Store(db) as store:
        return _prove(store, versions.get(store, version_id)).bundle


def _prove(store: Store, version: Version) -> Proof:
    watch = watches.get(store, version.watch)
    label_captures(store, watch.id, watch.settings)
    is_private = captures.is_private(store, version.capture)
    if is_private and not watch.settings.share_private:
        raise UsageError(
            "This version was fetched with a secret, or may have been, and its proof would hold "
            f"the whole response; to allow that, run `watcher edit {watch.id} "
            "--set share_private=true`."
        )
    if seals.leaf_of(store, version.id) is None:
        seal(store, version.watch, clock.stamp())
    return Proof(bundle_of(store, version), is_private)


def verify_bundle(
    bundle: str | os.PathLike[str] | bytes, *, bitcoin_api: str | None = None
) -> VerificationResult:
    """Check a file, or its bytes. No store is opened, and only `bitcoin_api` is contacted."""
    if isinstance(bundle, bytes):
        return bundles.verify(bundle, bitcoin_api=bitcoin_api)
    try:
        data = Path(bundle).read_bytes()
    except OSError as error:
        raise UsageError(
            f"{bundle} cannot be read ({error.strerror}); give a file that `watcher prove` wrote."
        ) from None
    return bundles.verify(data, name=str(bundle), bitcoin_api=bitcoin_api)


def verify_store(watch_id: str | None = None, *, db: StorePath = None) -> VerificationResult:
    """Check one watch, or all."""
    require_store(db)
    with Store(db) as store:
        chosen = watches.every(store) if watch_id is None else [watches.get(store, watch_id)]
        verdict = verifying.verify(store, [watch.id for watch in chosen])
        is_empty = not any(next(versions.of_watch(store, watch.id), None) for watch in chosen)
        return NOTHING_TO_VERIFY if verdict.holds and is_empty else verdict


def process_queues(watch_ids: Sequence[str] = (), *, db: StorePath = None) -> Iterator[Progress]:
    """Seal, submit, retry and upgrade, for the given watches or all of them.

    A failure is reported in its Progress and stops nothing else. If timestamps are on without their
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
