"""Submits sealed roots to calendars, and upgrades their proofs once a Bitcoin block holds them."""

from dataclasses import replace
from datetime import timedelta

from opentimestamps.core.timestamp import Timestamp

from watcher import clock
from watcher.errors import UnreadableError
from watcher.provenance.services.worker import ServiceError, ServiceTask
from watcher.provenance.timestamps import bitcoin, proofs
from watcher.provenance.timestamps.calendars import Calendars
from watcher.provenance.timestamps.proofs import BlockClaim
from watcher.store import services
from watcher.store.services import StoredAnchor
from watcher.utils import timestamp

ROOTS_PER_REQUEST = 200
MAX_HEADER_FAILURES = 3
# Calendars need hours, so runs that come every minute do not ask every time.
UPGRADE_INTERVAL = timedelta(hours=1)
# A promise this old is taken for lost, and the root is submitted again.
RESUBMIT_AFTER = timedelta(days=7)


class Anchoring:
    def __init__(self, task: ServiceTask) -> None:
        self._task = task
        self._calendars = Calendars(task.settings.timestamp_calendars)
        self._merkle_roots: dict[int, bytes | None] = {}
        self._failures: list[str] = []

    def advance(self) -> bool:
        """Returns whether anything was due."""
        task = self._task
        due = services.unfinished_anchors(
            task.store,
            task.watch_id,
            unchecked_too=bool(task.settings.bitcoin_api),
            asked_before=None if task.deadline is None else _ago(UPGRADE_INTERVAL),
        )
        self._submit_new()
        for size in due:
            if task.has_time() and (anchor := services.anchor(task.store, task.watch_id, size)):
                self._upgrade(anchor)
        if self._failures:
            raise ServiceError(", and ".join(list(dict.fromkeys(self._failures))[:4]))
        return bool(due or task.progress.submitted)

    def _submit_new(self) -> None:
        task = self._task
        while task.has_time() and (
            roots := services.unsubmitted_roots(task.store, task.watch_id, ROOTS_PER_REQUEST)
        ):
            begun = {size: proofs.begin(root) for size, root in roots.items()}
            if not self._calendars.submit(proofs.join(list(begun.values())), task.seconds()):
                self._failures += self._calendars.failures
                return
            now = clock.stamp()
            anchors = [
                StoredAnchor(size, now, now, None, False, proofs.write(proof))
                for size, proof in begun.items()
            ]
            services.save_anchors(task.store, task.watch_id, anchors)
            task.progress.submitted += len(anchors)

    def _upgrade(self, before: StoredAnchor) -> None:
        task = self._task
        try:
            proof = proofs.read(before.ots)
        except UnreadableError:
            self._failures.append(f"the stored timestamp of seal {before.size} is damaged")
            return
        block, is_checked = self._best_block(proof)
        is_overdue = before.submitted_at < _ago(RESUBMIT_AFTER)
        if not is_checked:
            # A calendar that hangs must leave time to send the root to the others.
            self._calendars.upgrade(proof, task.seconds() / (2 if is_overdue else 1))
            block, is_checked = self._best_block(proof)
        after = replace(
            before, asked_at=clock.stamp(), block_height=block, header_checked=is_checked
        )
        if block is None:
            self._failures += self._calendars.failures
            if is_overdue and self._submit_again(proof):
                after = replace(after, submitted_at=clock.stamp())
        if not proofs.is_writable(proof):
            self._failures.append("a calendar sent a proof that is too long to be read")
            return
        services.save_anchors(task.store, task.watch_id, [replace(after, ots=proofs.write(proof))])
        task.progress.anchored += block is not None and before.block_height is None
        task.progress.verified += is_checked

    def _submit_again(self, proof: Timestamp) -> bool:
        if not self._task.has_time():
            return False
        fresh = Timestamp(proof.msg)
        if not self._calendars.submit(proofs.join([fresh]), self._task.seconds()):
            self._failures += self._calendars.failures
            return False
        proof.merge(fresh)
        self._task.progress.submitted += 1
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
        api, known = self._task.settings.bitcoin_api, self._merkle_roots
        is_given_up = list(known.values()).count(None) >= MAX_HEADER_FAILURES
        if api and claim.height not in known and self._task.has_time() and not is_given_up:
            try:
                header = bitcoin.header_at(api, claim.height, self._task.seconds())
                known[claim.height] = header.merkle_root
            except bitcoin.HeaderError as error:
                known[claim.height] = None
                self._failures.append(str(error))
        return known.get(claim.height)


def _ago(interval: timedelta) -> str:
    return timestamp(clock.now() - interval)
