"""A run's messages: who is told what, and the try that follows every run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver, receivers
from watcher.errors import UnreadableError, WatcherError
from watcher.model import Change, ChangeKind
from watcher.report.matching import mentions, occurs
from watcher.report.wording import count
from watcher.runs.delivering import Backlog, deliver
from watcher.runs.ledger import Ledger
from watcher.runs.state import RunState
from watcher.store import outbox, watches
from watcher.store.captures import Capture
from watcher.store.outbox import Message
from watcher.urls import page_key

SECONDS_PER_RUN = 30
_SECONDS_PER_PATTERN = 1


def messages(state: RunState, ledger: Ledger, *, was_down: bool) -> list[Message]:
    """For changes that have their ids. `was_down` is how the whole watch stood before the run."""
    if not ledger.changes:
        return []
    sieve = _Sieve(state, ledger, was_down)
    chosen: dict[str, set[str]] = {}
    for receiver in _receivers(state):
        wanted = (change.id for change in ledger.changes if sieve.passes(change, receiver))
        chosen.setdefault(receiver_key(receiver.url), set()).update(wanted)
    return [
        Message(state.watch.id, key, state.number, sorted(ids))
        for key, ids in chosen.items()
        if ids
    ]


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


class _Sieve:
    def __init__(self, state: RunState, ledger: Ledger, was_down: bool) -> None:
        self._state, self._ledger = state, ledger
        self._turn = {
            (False, True): ChangeKind.UNREACHABLE,
            (True, False): ChangeKind.RECOVERED,
        }.get((was_down, state.watch.memory.told_unreachable))

    def passes(self, change: Change, receiver: Receiver) -> bool:
        if change.kind is self._turn:
            return True
        if receiver.kinds and change.kind not in receiver.kinds:
            return False
        if receiver.url_patterns and not _is_at(change, receiver.url_patterns):
            return False
        if not receiver.match or mentions(change, receiver.match):
            return True
        try:
            return change.kind is ChangeKind.ADDED and occurs(self._text(change), receiver.match)
        except UnreadableError:
            return True

    def _text(self, change: Change) -> Iterator[str]:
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


def _is_at(change: Change, patterns: tuple[str, ...]) -> bool:
    import regex

    urls = [change.url, *change.pages, *([change.to] if change.to else [])]
    try:
        return any(
            regex.search(pattern, url, timeout=_SECONDS_PER_PATTERN)
            for pattern in patterns
            for url in urls
        )
    except TimeoutError:
        return True
