"""Sends a digest. A change leaves its queue only when the message that holds it is accepted."""

import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from watcher.config.schema import receivers
from watcher.notify.delivery import send_to
from watcher.notify.digest_text import by_watch
from watcher.notify.messages import DeliveryResult, Detail, Notification
from watcher.records import Change
from watcher.report.entries import parts_of
from watcher.report.headlines import with_headlines
from watcher.store import changes, digests
from watcher.store.database import Store
from watcher.store.digests import Overview, PendingMessage, StoredDigest

Group = list[Change]
"""The changes of one entry, which stay in one message."""


def send_trial(digest: StoredDigest) -> str | None:
    """Returns why it was not delivered."""
    return _send(digest, Notification(id=str(uuid.uuid4()), digest=digest.name)).problem


def _send(
    digest: StoredDigest, notification: Notification, reached: Sequence[str] = ()
) -> DeliveryResult:
    (receiver,) = receivers(digest.settings)
    return send_to(digest.trust, receiver, notification, digest.secret, reached)


@dataclass
class DigestSender:
    """One send, under the digest's lock. After a failure, `digest.problem` says why."""

    store: Store
    digest: StoredDigest
    messages: int = field(default=0, init=False)
    changes: int = field(default=0, init=False)
    shortened: int = field(default=0, init=False)

    def waiting(self) -> list[Change]:
        wanted = changes.ChangeFilter(digest=self.digest.name)
        return with_headlines(changes.oldest(self.store, wanted))

    def resend_pending(self) -> None:
        """Send an unconfirmed message again without additions: the receiver may have it."""
        pending, self.digest.pending = self.digest.pending, None
        if pending is None:
            return
        waiting, cursors = self.waiting(), set(pending.cursors)
        held = [each for each in waiting if each.cursor in cursors]
        # A message with no changes is rebuilt, unless some recipients would then get it twice.
        if held or (pending.reached and not waiting):
            self._deliver(deque([(pending, _groups(held))]))

    def send(self, overview: Overview, found: list[Change]) -> None:
        groups = _groups(found)
        sizes = [len(groups)]
        if len(groups) > 1:
            draft = self._notification(_message(overview, groups), groups)
            result = _send(self.digest, replace(draft, is_draft=True))
            if result.problem:
                self.digest.problem = result.problem
                return
            sizes = list(result.sizes)
        self._deliver(deque(_split(overview, groups, sizes)))

    def _deliver(self, queue: deque[tuple[PendingMessage, list[Group]]]) -> None:
        digest = self.digest
        while queue:
            message, groups = queue.popleft()
            digest.pending = message
            digests.save(self.store, digest)
            result = _send(digest, self._notification(message, groups), message.reached)
            reached = sorted({*message.reached, *result.reached})
            if result.is_refusal and len(groups) > 1:
                sizes = [len(groups) // 2, len(groups) - len(groups) // 2]
                halves = _split(message.overview, groups, sizes)
                later = [(_renumbered(each, 1, 1), held) for each, held in queue]
                queue = deque([*((replace(m, reached=reached), g) for m, g in halves), *later])
            elif result.problem:
                digest.pending, digest.problem = replace(message, reached=reached), result.problem
                return
            else:
                self._record(message, result)
                self.changes += len(groups)

    def _notification(self, message: PendingMessage, groups: list[Group]) -> Notification:
        found = sorted((each for group in groups for each in group), key=lambda each: each.cursor)
        return Notification(
            id=message.id,
            digest=self.digest.name,
            overview=message.overview,
            changes=found,
            reasons=digests.reasons(self.store, message.cursors),
        )

    def _record(self, message: PendingMessage, result: DeliveryResult) -> None:
        digest, overview = self.digest, message.overview
        digest.pending, digest.sent_at = None, overview.until
        if overview.part == 1:
            digest.degraded = [each.watch for each in overview.degraded]
        with self.store.transaction():
            digests.dequeue(self.store, digest.name, message.cursors)
            digests.save(self.store, digest)
        self.messages += 1
        self.shortened += result.detail is not Detail.FULL


def _groups(found: list[Change]) -> list[Group]:
    """One for each entry, in the digest's order."""
    by_cursor = {change.cursor: change for change in found}
    groups = [
        [by_cursor.pop(each.cursor) for each in (entry, *parts_of(entry))]
        for entry in by_watch(found)
    ]
    # What is left is backfill, of which each run has one entry.
    of_run = {(g[0].watch, g[0].run): g for g in groups if g[0].backfill}
    for change in by_cursor.values():
        of_run[change.watch, change.run].append(change)
    return groups


def _message(overview: Overview, groups: list[Group]) -> PendingMessage:
    cursors = [change.cursor for group in groups for change in group]
    return PendingMessage(str(uuid.uuid4()), overview, cursors)


def _renumbered(message: PendingMessage, later: int, more: int) -> PendingMessage:
    old = message.overview
    degraded = () if later else old.degraded
    new = replace(old, part=old.part + later, parts=old.parts + more, degraded=degraded)
    return replace(message, overview=new)


def _split(
    overview: Overview, groups: list[Group], sizes: list[int]
) -> list[tuple[PendingMessage, list[Group]]]:
    """Only the first message lists the degraded watches."""
    rest = iter(groups)
    shares = (list(islice(rest, size)) for size in sizes)
    return [
        (_renumbered(_message(overview, share), place, len(sizes) - 1), share)
        for place, share in enumerate(shares)
    ]
