"""A run's messages: who is told what, and the try that follows every run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver, receivers
from watcher.errors import WatcherError
from watcher.model import Change
from watcher.report.wording import count
from watcher.runs.delivering import Backlog, deliver
from watcher.runs.filters import messages_for
from watcher.runs.ledger import Ledger
from watcher.runs.making import main_url
from watcher.runs.state import RunState
from watcher.store import outbox, watches
from watcher.store.captures import Capture
from watcher.store.outbox import Message
from watcher.urls import page_key

SECONDS_PER_RUN = 30


def messages(state: RunState, ledger: Ledger) -> list[Message]:
    """For changes that have their ids."""
    if not ledger.changes:
        return []
    return messages_for(
        state.watch.id,
        state.number,
        main_url(state.settings),
        _receivers(state),
        ledger.changes,
        _AddedPages(state, ledger).text,
    )


def send_waiting(state: RunState) -> list[str]:
    """Returns warnings: what is not delivered fails no run."""
    store, watch_id = state.store, state.watch.id
    owed = outbox.counts(store, watch_id)
    if not owed:
        return []
    stored = watches.get(store, watch_id)
    stored.trust |= state.watch.trust
    known = [*_receivers(state), *receivers(stored.settings)]
    try:
        for key in owed.keys() - {receiver_key(receiver.url) for receiver in known}:
            outbox.drop(store, watch_id, key)
        backlogs = deliver(store, stored, known, SECONDS_PER_RUN)
    except WatcherError as error:
        return [str(error)]
    return [_warning(backlog) for backlog in backlogs if backlog.waiting]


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


class _AddedPages:
    def __init__(self, state: RunState, ledger: Ledger) -> None:
        self._state, self._ledger = state, ledger

    def text(self, change: Change) -> Iterator[str]:
        """All of a new page, less the site's own furniture."""
        for block in self._state.reader.document(self._captures[change.url]).blocks:
            if not block.chrome and not (block.menu_like and block.text in self._home_text):
                yield block.text

    @cached_property
    def _captures(self) -> dict[str, Capture]:
        pages = (page for page in self._ledger.pages if not page.target)
        return {page.reference.url: page.reference for page in pages if page.reference}

    @cached_property
    def _home_text(self) -> set[str]:
        site = self._state.site
        home = site.reference(page_key(site.home or site.url)) if site else None
        return {block.text for block in self._state.reader.document(home).blocks} if home else set()
