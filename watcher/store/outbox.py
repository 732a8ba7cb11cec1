"""Messages that wait to be delivered. They name their changes, and a receiver only by a digest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from watcher.records import Change, Reason
from watcher.store import changes
from watcher.store.codec import from_row, to_json, to_row
from watcher.store.database import Store

_OF_RECEIVER = "watch = ? AND receiver = ?"
_ONE = f"{_OF_RECEIVER} AND run = ?"


@dataclass(frozen=True)
class QueuedMessage:
    watch: str
    receiver: str
    run: int
    change_ids: Sequence[str]
    reached: Sequence[str] = ()
    """Digests of the recipients that have it already, when the receiver has several."""
    considered: Sequence[str] = ()
    """The receivers whose filters these changes have been through."""
    refusals: int = 0
    """How often the receiver has refused even its shortest form."""
    reasons: Sequence[Reason] = ()

    @property
    def key(self) -> tuple[str, str, int]:
        return self.watch, self.receiver, self.run


def add(store: Store, messages: Iterable[QueuedMessage]) -> None:
    """A message of the same run that still waits takes in the new changes."""
    with store.transaction():
        for message in messages:
            if (before := _waiting(store, message)) is None:
                store.table("outbox").insert(to_row(message, refusals=0))
            elif new := {*message.change_ids} - {*before.change_ids}:
                reasons = [*before.reasons, *(r for r in message.reasons if r.change in new)]
                ids = sorted({*before.change_ids, *new})
                joined = {"change_ids": ids, "reached": [], "reasons": to_json(reasons)}
                store.table("outbox").update(message.key, joined)


def _waiting(store: Store, message: QueuedMessage) -> QueuedMessage | None:
    return next(map(_from_row, store.table("outbox").rows_where(_ONE, message.key)), None)


def _from_row(row: dict[str, Any]) -> QueuedMessage:
    return from_row(QueuedMessage, row, "change_ids", "reached", "considered", "reasons")


def waiting(store: Store, watch_id: str, receiver: str) -> list[QueuedMessage]:
    """Oldest first."""
    rows = store.table("outbox").rows_where(_OF_RECEIVER, [watch_id, receiver], order_by="run")
    return list(map(_from_row, rows))


def changes_of(store: Store, message: QueuedMessage) -> list[Change]:
    wanted = set(message.change_ids)
    of_the_run = changes.oldest(store, changes.ChangeFilter(watch=message.watch, run=message.run))
    return [change for change in of_the_run if change.id in wanted]


def related_to(store: Store, message: QueuedMessage, chosen: Sequence[Change]) -> list[Change]:
    """The parents and the parts of a message's changes that it does not hold itself."""
    found = changes.with_parts(store, list(chosen))[len(chosen) :]
    if parents := {change.part_of for change in chosen if change.part_of}:
        of_the_run = changes.ChangeFilter(watch=message.watch, run=message.run, is_part=False)
        found += [change for change in changes.oldest(store, of_the_run) if change.id in parents]
    held = set(message.change_ids)
    return [change for change in found if change.id not in held]


def remove(store: Store, message: QueuedMessage) -> None:
    """Changes that joined the message while it was being sent go on waiting."""
    with store.transaction():
        now = _waiting(store, message) or message
        store.table("outbox").delete_where(_ONE, message.key)
        if joined := sorted({*now.change_ids} - {*message.change_ids}):
            reasons = [each for each in now.reasons if each.change in joined]
            add(store, [replace(message, change_ids=joined, reached=(), reasons=reasons)])


def note_failure(
    store: Store, message: QueuedMessage, problem: str, reached: Sequence[str], is_refusal: bool
) -> None:
    everyone = to_json(sorted({*message.reached, *reached}))
    with store.transaction():
        store.execute(
            f"UPDATE outbox SET problem = ?, reached = ?, refusals = refusals + ? WHERE {_ONE}",
            [problem, everyone, is_refusal, *message.key],
        )


def counts(store: Store, watch_id: str) -> dict[str, int]:
    """How many messages wait for each receiver that has any."""
    sql = "SELECT receiver, count(*) FROM outbox WHERE watch = ? GROUP BY receiver"
    return dict(store.execute(sql, [watch_id]))


def problems(store: Store, watch_id: str) -> list[str]:
    sql = "SELECT DISTINCT problem FROM outbox WHERE watch = ? AND problem NOT NULL ORDER BY 1"
    return store.column(sql, [watch_id])


def drop(store: Store, watch_id: str, receivers: Iterable[str]) -> int:
    """Returns how many messages waited for them."""
    sql = f"DELETE FROM outbox WHERE {_OF_RECEIVER}"
    with store.transaction():
        return sum(store.execute(sql, [watch_id, receiver]).rowcount for receiver in receivers)


def undelivered(store: Store, watch_id: str) -> dict[str, str | None]:
    """For each receiver that has messages waiting, why the oldest was not delivered."""
    sql = "SELECT receiver, problem, min(run) FROM outbox WHERE watch = ? GROUP BY receiver"
    return {receiver: problem for receiver, problem, _ in store.execute(sql, [watch_id])}
