"""Sends each notice to a receiver once. A part that matches is sent with its parent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver
from watcher.records import Change
from watcher.store import changes
from watcher.store.database import Store
from watcher.store.outbox import QueuedMessage

Filter = Callable[[Sequence[Receiver], Sequence[Change]], list[QueuedMessage]]


def messages_by_entry(
    store: Store, receivers: Sequence[Receiver], found: Sequence[Change], passing: Filter
) -> Iterator[QueuedMessage]:
    """`found` has a run's changes, and `passing` applies the receivers' filters."""
    messages = passing(receivers, found)
    parent_of = {each.id: each.part_of for each in found if each.part_of} if messages else {}
    named = set(parent_of.values())
    parents = [each for each in found if each.id in named] if named else []
    wanted = (changes.ChangeFilter(id=each) for each in named - {each.id for each in parents})
    earlier = [changes.with_parts(store, changes.oldest(store, each)) for each in wanted]
    for message in messages:
        own = [each for each in receivers if receiver_key(each.url) == message.receiver]
        told = {entry[0].id for entry in earlier if passing(own, entry)}
        ids = {each for each in message.change_ids if parent_of.get(each) not in told}
        needed = set(map(parent_of.get, ids))
        without_match = [structs.replace(each, match=()) for each in own if each.match]
        for more in passing(without_match, [each for each in parents if each.id in needed]):
            ids.update(more.change_ids)
        if ids:
            yield replace(message, change_ids=sorted(ids))
