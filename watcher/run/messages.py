"""Sending a run's messages and its heartbeat. What is not delivered fails no run."""

from dataclasses import replace

from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver, receivers
from watcher.errors import WatcherError
from watcher.notify.delivery import Backlog, deliver, ping
from watcher.records import Summary
from watcher.report.text import dropped_note
from watcher.run.run import Run
from watcher.store import outbox, watches
from watcher.utils import count
from watcher.watches.receivers import HandOver

SECONDS_PER_RUN = 30


def pass_on_orphans(run: Run, summary: Summary) -> Summary:
    """Give this run's receivers what waits for one that is gone, as after `run --notify`."""
    store, watch_id = run.store, run.watch.id
    if not outbox.counts(store, watch_id):
        return summary
    with store.transaction():
        watch = watches.get(store, watch_id)
        present = receivers_of(run)
        known = {receiver_key(each.url) for each in (*present, *receivers(watch.settings))}
        gone = sorted(outbox.counts(store, watch_id).keys() - known)
        hand_over = HandOver(store, watch)
        for key in gone:
            for message in outbox.waiting(store, watch_id, key):
                heirs = [r for r in present if receiver_key(r.url) not in message.considered]
                hand_over.give(message, heirs)
        dropped = outbox.drop(store, watch_id, gone)
    notes = [dropped_note(watch_id, dropped)] if dropped else []
    return replace(summary, dropped_messages=dropped).with_warnings(notes)


def send_waiting(run: Run, summary: Summary) -> Summary:
    if not outbox.counts(run.store, run.watch.id):
        return summary
    stored = watches.get(run.store, run.watch.id)
    stored.trust |= run.watch.trust
    known = [*receivers_of(run), *receivers(stored.settings)]
    try:
        backlogs = deliver(run.store, stored, known, SECONDS_PER_RUN)
    except WatcherError as error:
        return summary.with_warnings([str(error)])
    shortened = [_shortened(backlog) for backlog in backlogs if backlog.shortened]
    return summary.with_warnings(shortened + [_warning(b) for b in backlogs if b.waiting])


def send_heartbeat(run: Run, summary: Summary) -> Summary:
    return summary if summary.error else summary.with_warnings(ping(run.watch, run.settings))


def _shortened(backlog: Backlog) -> str:
    return (
        f"The receiver {backlog.receiver} refused {count(backlog.shortened, 'message')} in full, "
        f"and took a short form; see `watcher changes {backlog.watch}`."
    )


def _warning(backlog: Backlog) -> str:
    reason = backlog.error or f"There was no time left for the receiver {backlog.receiver}."
    return (
        f"{reason} {count(backlog.waiting, 'message')} will be tried again "
        f"by the next run, or by `watcher notify {backlog.watch}`."
    )


def receivers_of(run: Run) -> list[Receiver]:
    """The run's own if it was given some, else the watch's as they are now."""
    if receivers(run.settings) != receivers(run.watch.settings):
        return receivers(run.settings)
    return receivers(watches.get(run.store, run.watch.id).settings)
