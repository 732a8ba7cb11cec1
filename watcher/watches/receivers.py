"""Checking new receivers, and passing them the messages that waited for removed ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from watcher.config.credentials import main_url
from watcher.config.receivers import is_http, receiver_key, scheme_of, successors
from watcher.config.schema import Receiver, Settings, receivers
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.notify.filters import messages_for
from watcher.notify.messages import Message, send_message
from watcher.report.matching import Site
from watcher.store import outbox, pages
from watcher.store.database import Store
from watcher.store.outbox import QueuedMessage
from watcher.store.watches import StoredWatch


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
        for message in outbox.waiting(store, watch.id, receiver_key(removed)):
            hand_over.give(message, takers, successor and receiver_key(successor))


def drop_removed(store: Store, watch_id: str, old: Settings, new: Settings) -> int:
    """After `follow_edit`. Returns how many messages no added receiver took."""
    return outbox.drop(store, watch_id, map(receiver_key, {*_urls(old)} - {*_urls(new)}))


@dataclass
class HandOver:
    """Moves waiting messages to other receivers, through their filters."""

    store: Store
    watch: StoredWatch

    def give(
        self, message: QueuedMessage, takers: Sequence[Receiver], successor: str | None = None
    ) -> None:
        """The message stays where it is if no receiver takes any of its changes."""
        changes = outbox.changes_of(self.store, message) if takers else []
        url = main_url(self.watch.settings)
        site = self._site if any(each.match for each in takers) else None
        # Conditions are met at one moment, so they are not checked again.
        met = [each for each in message.reasons if each.is_condition]
        taken = messages_for(
            *(message.watch, message.run, url, takers, changes, site),
            met=lambda _, change: [each for each in met if each.change == change.id],
        )
        for each in taken:
            reached = message.reached if each.receiver == successor else ()
            considered = sorted({*message.considered, *each.considered})
            outbox.add(self.store, [replace(each, reached=reached, considered=considered)])
        if taken:
            outbox.remove(self.store, message)

    @cached_property
    def _site(self) -> Site:
        # Imported late: they load the noise rules and the diff, which most commands do not need.
        from watcher.history.documents import DocumentCache
        from watcher.verdicts.site_text import SiteText

        store, watch = self.store, self.watch
        documents = DocumentCache(store, watch.id, watch.settings)
        return SiteText(documents, pages.load(store, watch.id), watch.memory.home)


def _urls(settings: Settings) -> list[str]:
    return [receiver.url for receiver in receivers(settings)]
