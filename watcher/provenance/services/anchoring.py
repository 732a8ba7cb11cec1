"""Taking seals from sealed to pending to anchored."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta

from opentimestamps.core.timestamp import Timestamp

from watcher.errors import UnreadableError
from watcher.provenance.services.worker import ServiceError, ServiceWorker, stamp
from watcher.provenance.timestamps import bitcoin, proofs
from watcher.provenance.timestamps.calendars import Calendars
from watcher.provenance.timestamps.proofs import BlockClaim
from watcher.store import services
from watcher.store.services import StoredAnchor

ROOTS_PER_REQUEST = 200
MAX_HEADER_FAILURES = 3
# Calendars need hours, so runs that come every minute do not ask every time.
REST_BETWEEN_RUNS = timedelta(hours=1)
# A promise this old is taken for lost, and the root is submitted again.
PATIENCE = timedelta(days=7)


class Anchoring:
    def __init__(self, worker: ServiceWorker) -> None:
        self._worker = worker
        self._calendars = Calendars(worker.settings.timestamp_calendars)
        self._merkle_roots: dict[int, bytes | None] = {}
        self._failures: list[str] = []

    def advance(self) -> bool:
        """Returns whether anything was due."""
        worker = self._worker
        due = services.unfinished_anchors(
            worker.store,
            worker.watch_id,
            unchecked_too=bool(worker.settings.bitcoin_api),
            asked_before=None if worker.deadline is None else stamp(REST_BETWEEN_RUNS),
        )
        self._submit_new()
        for size in due:
            if worker.has_time() and (
                anchor := services.anchor(worker.store, worker.watch_id, size)
            ):
                self._upgrade(anchor)
        if self._failures:
            raise ServiceError(", and ".join(list(dict.fromkeys(self._failures))[:4]))
        return bool(due or worker.progress.submitted)

    def _submit_new(self) -> None:
        worker = self._worker
        while worker.has_time() and (
            roots := services.unsubmitted_roots(worker.store, worker.watch_id, ROOTS_PER_REQUEST)
        ):
            begun = {size: proofs.begin(root) for size, root in roots.items()}
            if not self._calendars.submit(proofs.join(list(begun.values())), worker.seconds()):
                self._failures += self._calendars.failures
                return
            now = stamp()
            anchors = [
                StoredAnchor(size, now, now, None, False, proofs.write(proof))
                for size, proof in begun.items()
            ]
            services.save_anchors(worker.store, worker.watch_id, anchors)
            worker.progress.submitted += len(anchors)

    def _upgrade(self, before: StoredAnchor) -> None:
        worker = self._worker
        try:
            proof = proofs.read(before.ots)
        except UnreadableError:
            self._failures.append(f"the stored timestamp of seal {before.size} is damaged")
            return
        block, is_checked = self._best_block(proof)
        is_overdue = before.submitted_at < stamp(PATIENCE)
        if not is_checked:
            # A calendar that hangs must leave time to send the root to the others.
            self._calendars.upgrade(proof, worker.seconds() / (2 if is_overdue else 1))
            block, is_checked = self._best_block(proof)
        after = replace(before, asked_at=stamp(), block_height=block, header_checked=is_checked)
        if block is None:
            self._failures += self._calendars.failures
            if is_overdue and self._submit_again(proof):
                after = replace(after, submitted_at=stamp())
        if not proofs.is_writable(proof):
            self._failures.append("a calendar sent a proof that is too long to be read")
            return
        services.save_anchors(
            worker.store, worker.watch_id, [replace(after, ots=proofs.write(proof))]
        )
        worker.progress.anchored += block is not None and before.block_height is None
        worker.progress.verified += is_checked

    def _submit_again(self, proof: Timestamp) -> bool:
        if not self._worker.has_time():
            return False
        fresh = Timestamp(proof.msg)
        if not self._calendars.submit(proofs.join([fresh]), self._worker.seconds()):
            self._failures += self._calendars.failures
            return False
        proof.merge(fresh)
        self._worker.progress.submitted += 1
        return True

    def _best_block(self, proof: Timestamp) -> tuple[int | None, bool]:
        """Its height, and whether its header was checked. False claims leave the proof."""
        unchecked = None
        for claim in proofs.claims(proof):
            merkle_root = self._merkle_root(claim)
            if merkle_root == claim.merkle_root:
                return claim.height, True
            if merkle_root is not None:
                proofs.drop(proof, claim)
                self._failures.append(
                    f"a calendar named Bitcoin block {claim.height}, which does not hold the seal"
                )
            elif unchecked is None:
                unchecked = claim.height
        return unchecked, False

    def _merkle_root(self, claim: BlockClaim) -> bytes | None:
        api, known = self._worker.settings.bitcoin_api, self._merkle_roots
        is_given_up = list(known.values()).count(None) >= MAX_HEADER_FAILURES
        if api and claim.height not in known and self._worker.has_time() and not is_given_up:
            try:
                header = bitcoin.header_at(api, claim.height, self._worker.seconds())
                known[claim.height] = header.merkle_root
            except bitcoin.HeaderError as error:
                known[claim.height] = None
                self._failures.append(str(error))
        return known.get(claim.height)
