"""Recording how a watch is doing, and telling its receivers."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from watcher import clock
from watcher.config.credentials import main_url
from watcher.config.receivers import receiver_key
from watcher.config.schema import Settings, receivers
from watcher.config.secrets import shown_receiver
from watcher.notify.delivery import deliver
from watcher.notify.filters import messages_for
from watcher.records import Cause, Change, ChangeKind, Incident, Subject
from watcher.report.headlines import headline
from watcher.store import changes, outbox, watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.verdicts.health import AlertPolicy, Results, advance_health

SECONDS_TO_SEND = 30


def stamped(
    watch: StoredWatch, run: int, found: Sequence[Change], detected_at: str, step: str = ""
) -> Iterator[Change]:
    """In a fixed order, each with a headline and an id for good.

    `step` keeps one run's calls apart.
    A change that has parts comes with a provisional id, which their `part_of` names.
    """
    kinds = list(ChangeKind)
    order = sorted(
        (c.backfill, c.part_of or "", kinds.index(c.kind), c.id, c.url, index)
        for index, c in enumerate(found)
    )
    origin = f"watcher:{watch.id}:{watch.created_at}:{run}{step}"

    def id_at(position: int, url: str) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{origin}:{position}:{url}"))

    final = {own: id_at(position, url) for position, (*_, own, url, _) in enumerate(order) if own}
    for position, (*_, index) in enumerate(order):
        change = found[index]
        yield replace(
            change,
            id=id_at(position, change.url),
            headline=headline(change),
            part_of=change.part_of and final.get(change.part_of, change.part_of),
            watch=watch.id,
            run=run,
            detected_at=detected_at,
        )


@dataclass(frozen=True)
class HealthRecorder:
    store: Store
    watch: StoredWatch
    settings: Settings
    run: int

    def record(
        self, step: str, results: Results, stays: Callable[[Incident], bool] = lambda _: True
    ) -> bool:
        """Returns whether there is an alert. An untried incident is dropped unless it `stays`."""
        store, watch_id, url = self.store, self.watch.id, main_url(self.settings)
        stored = watches.incidents(store, watch_id)
        before = {key: each for key, each in stored.items() if key in results or stays(each)}
        policy = AlertPolicy(watch_id, url, self.settings.alert_after)
        after, alerts = advance_health(before, results, self.run, policy)
        if after == stored:
            return False
        with store.transaction():
            watches.save_incidents(store, watch_id, after.values())
            for place, alert in enumerate(alerts):
                name = f":{step}{place}"
                told = list(stamped(self.watch, self.run, [alert.change], clock.stamp(), name))
                others = [
                    r for r in receivers(self.settings) if receiver_key(r.url) != alert.receiver
                ]
                changes.add(store, told)
                outbox.add(store, messages_for(watch_id, self.run, url, others, told))
        return bool(alerts)

    def interrupted(self) -> None:
        """The run before this one was killed or cancelled. This one may be too, so send now."""
        reason = "the run was killed or cancelled before it could finish"
        if self.record("interrupted", {Subject.RUN: _failed_run(reason)}):
            self.send()

    def ended(self, error: str | None) -> bool:
        """Call it after the run's messages were tried. `error` is one that no page explains.

        Returns whether there was an alert, which has then been sent.
        """
        waiting = outbox.undelivered(self.store, self.watch.id)
        results = {Subject.RUN.value: _failed_run(error) if error else None}
        for receiver in (*receivers(self.watch.settings), *receivers(self.settings)):
            key = receiver_key(receiver.url)
            name, title = (
                f"{Subject.RECEIVER} {key}",
                f"The receiver {shown_receiver(receiver.url)}",
            )
            reason = waiting.get(key) or "there was no time to try it"
            incident = Incident(name, Subject.RECEIVER, "", title, Cause.UNDELIVERED, reason)
            results[name] = incident if key in waiting else None
        has_alert = self.record("ended", results, lambda each: each.subject is not Subject.RECEIVER)
        if has_alert:
            self.send(to_failing=False)
        return has_alert

    def send(self, *, to_failing: bool = True) -> None:
        """Without `to_failing`, a receiver whose last try failed is not tried again."""
        failing = {} if to_failing else outbox.undelivered(self.store, self.watch.id)
        chosen = [r for r in receivers(self.settings) if not failing.get(receiver_key(r.url))]
        deliver(self.store, self.watch, chosen, SECONDS_TO_SEND)


def _failed_run(error: str) -> Incident:
    return Incident(Subject.RUN, Subject.RUN, "", "The whole watch", Cause.RUN_FAILED, error)
