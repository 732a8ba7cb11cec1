"""Checking new receivers, and passing them the messages that waited for removed ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from watcher.config.credentials import main_url
from watcher.config.receivers import is_http, receiver_key, scheme_of, successors
from watcher.config.schema import Condition, Receiver, Settings, receivers
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.notify.filters import messages_for
from watcher.notify.messages import Message, send_message
from watcher.records import Change, Reason
from watcher.report.matching import Site
from watcher.store import outbox, pages
from watcher.store.database import Store
from watcher.store.outbox import QueuedMessage
from watcher.store.watches import StoredWatch

if TYPE_CHECKING:
    from watcher.history.documents import DocumentCache


def check_new(settings: Settings, old: Settings | None = None) -> None:
    """Raises UsageError for an address that is new and that apprise cannot use."""
    known = _urls(old) if old else []
    for number, url in enumerate(_urls(settings), 1):
        if url in known or is_http(url) or not scheme_of(url):
            continue
        if problem := send_message(Message(url=url, trust=Trust(environment=True))).problem:
            raise UsageError(
                f"Entry {number} of notify {problem}; see apprise's manual for the form it takes."
            )


def follow_edit(store: Store, watch: StoredWatch, new: Settings) -> None:
    """Move the messages that waited for a removed receiver to the added ones.

    Messages that no added receiver takes stay in the outbox; `drop_removed` counts them.
    """
    old_urls = _urls(watch.settings)
    added = [receiver for receiver in receivers(new) if receiver.url not in old_urls]
    successor_of = dict(successors(old_urls, _urls(new)))
    hand_over = HandOver(store, watch)
    for removed, successor in successor_of.items():
        # The successor of another receiver has had these changes, or has its own message.
        of_others = set(successor_of.values()) - {successor}
        takers = [receiver for receiver in added if receiver.url not in of_others] or added
        whens = [each.when for each in receivers(watch.settings) if each.url == removed]
        for message in outbox.waiting(store, watch.id, receiver_key(removed)):
            hand_over.give(message, takers, successor and receiver_key(successor), whens)


def drop_removed(store: Store, watch_id: str, old: Settings, new: Settings) -> int:
    """After `follow_edit`. Returns how many messages no added receiver took."""
    return outbox.drop(store, watch_id, map(receiver_key, {*_urls(old)} - {*_urls(new)}))


@dataclass
class HandOver:
    """Moves waiting messages to other receivers, through their filters."""

    store: Store
    watch: StoredWatch

    def give(
        self,
        message: QueuedMessage,
        takers: Sequence[Receiver],
        successor: str | None = None,
        whens: Sequence[Sequence[Condition]] = (),
    ) -> None:
        """The message stays where it is if no receiver takes any of its changes.

        `whens` are the conditions of the receiver that it waited for, if they are known.
        """
        changes = outbox.changes_of(self.store, message) if takers else []
        url = main_url(self.watch.settings)
        site = self._site if any(each.match for each in takers) else None
        # A condition may have been met over several runs, so only new conditions are checked again.
        judged = {r.when: self._judged(r, changes) for r in takers if r.when not in ((), *whens)}

        def met(receiver: Receiver, change: Change) -> list[Reason] | None:
            if receiver.when in judged:
                return judged[receiver.when].get(change.id)
            return [r for r in message.reasons if r.is_condition and r.change == change.id]

        taken = messages_for(message.watch, message.run, url, takers, changes, site, met)
        for each in taken:
            reached = message.reached if each.receiver == successor else ()
            considered = sorted({*message.considered, *each.considered})
            outbox.add(self.store, [replace(each, reached=reached, considered=considered)])
        if taken:
            outbox.remove(self.store, message)

    def _judged(self, receiver: Receiver, changes: Sequence[Change]) -> dict[str, list[Reason]]:
        from watcher.discovery.targets import watched_values
        from watcher.notify.conditions import ConditionJudge
        from watcher.notify.content import Content

        settings, stored = self.watch.settings, pages.load(self.store, self.watch.id)
        content = Content(self._documents, stored, watched_values(settings))
        levels = settings.when, receiver.when
        return ConditionJudge(levels, content, main_url(settings), {}).met(changes)

    @cached_property
    def _site(self) -> Site:
        from watcher.verdicts.site_text import SiteText

        stored = pages.load(self.store, self.watch.id)
        return SiteText(self._documents, stored, self.watch.memory.home)

    @cached_property
    def _documents(self) -> "DocumentCache":
        # Imported late: it loads the noise rules and the diff, which most commands do not need.
        from watcher.history.documents import DocumentCache

        return DocumentCache(self.store, self.watch.id, self.watch.settings)


def _urls(settings: Settings) -> list[str]:
    return [receiver.url for receiver in receivers(settings)]
