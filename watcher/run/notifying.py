"""A run's messages: who is told what, and the try that follows every run."""

from __future__ import annotations

from watcher.config.credentials import main_url
from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver, receivers
from watcher.errors import WatcherError
from watcher.notify.added_pages import AddedPages
from watcher.notify.delivery import Backlog, deliver
from watcher.notify.filters import messages_for
from watcher.records import Summary
from watcher.report.text import dropped_note
from watcher.run.ledger import Ledger
from watcher.run.state import RunState
from watcher.store import outbox, watches
from watcher.store.outbox import QueuedMessage
from watcher.urls import page_key
from watcher.utils import count
from watcher.watches.receivers import HandOver

SECONDS_PER_RUN = 30


def messages(state: RunState, ledger: Ledger) -> list[QueuedMessage]:
    """For changes that have their ids."""
    if not ledger.changes:
        return []
    site = state.site
    home = site.reference(page_key(site.home or site.url)) if site else None
    return messages_for(
        state.watch.id,
        state.number,
        main_url(state.settings),
        _receivers(state),
        ledger.changes,
        AddedPages(state.reader, ledger.pages, home).text,
    )


def pass_on_orphans(summary: Summary, state: RunState) -> list[str]:
    """Give this run's receivers what waits for one that is gone, as after `run --notify`."""
    store, watch_id = state.store, state.watch.id
    if not outbox.counts(store, watch_id):
        return []
    with store.transaction():
        watch = watches.get(store, watch_id)
        present = _receivers(state)
        known = {receiver_key(each.url) for each in (*present, *receivers(watch.settings))}
        gone = sorted(outbox.counts(store, watch_id).keys() - known)
        hand_over = HandOver(store, watch, main_url(watch.settings))
        for key in gone:
            for message in outbox.waiting(store, watch_id, key):
                heirs = [r for r in present if receiver_key(r.url) not in message.considered]
                hand_over.give(message, heirs)
        summary.dropped_messages = dropped = outbox.drop(store, watch_id, gone)
    return [dropped_note(watch_id, dropped)] if dropped else []


def send_waiting(state: RunState) -> list[str]:
    """Returns warnings: what is not delivered fails no run."""
    store, watch_id = state.store, state.watch.id
    if not outbox.counts(store, watch_id):
        return []
    stored = watches.get(store, watch_id)
    stored.trust |= state.watch.trust
    known = [*_receivers(state), *receivers(stored.settings)]
    try:
        backlogs = deliver(store, stored, known, SECONDS_PER_RUN)
    except WatcherError as error:
        return [str(error)]
    return [
        *(_shortened(backlog) for backlog in backlogs if backlog.shortened),
        *(_warning(backlog) for backlog in backlogs if backlog.waiting),
    ]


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


def _receivers(state: RunState) -> list[Receiver]:
    """The run's own if it was given some, else the watch's as they are now."""
    if state.settings.notify != state.watch.settings.notify:
        return receivers(state.settings)
    return receivers(watches.get(state.store, state.watch.id).settings)
