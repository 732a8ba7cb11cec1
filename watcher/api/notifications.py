"""Trial messages, and the messages that wait."""

from collections.abc import Iterator

from watcher.api.watches import one_or_all
from watcher.config.receiver_names import receiver_name
from watcher.config.receivers import receiver_key
from watcher.config.schema import receivers
from watcher.errors import UsageError
from watcher.notify import delivery
from watcher.notify.delivery import Backlog, TrialResult
from watcher.store import outbox, secrets, watches
from watcher.store.database import Store, StorePath

_NOT_STORED = (
    "These wait for a receiver that is not in the watch's settings, as after `run --notify`; "
    "the next run passes them on to its own receivers."
)


def receiver_names(watch_id: str, *, db: StorePath = None) -> list[str]:
    """In the order of `notify`. They hold no secrets."""
    with Store(db) as store:
        return list(map(receiver_name, receivers(watches.get(store, watch_id).settings)))


def send_trial(watch_id: str, *, db: StorePath = None) -> list[TrialResult]:
    """One message to each receiver, now. One that fails is not tried again."""
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        if not watch.settings.notify:
            raise UsageError(
                f"The watch {watch_id!r} has no receiver; "
                f"add one with `watcher edit {watch_id} --notify URL`."
            )
        return delivery.send_trials(store, watch, receivers(watch.settings))


def send_waiting(watch_id: str | None = None, *, db: StorePath = None) -> Iterator[Backlog]:
    """Try the messages of one watch, or of all. Yields each receiver that had any."""
    with Store(db) as store:
        for listed in one_or_all(store, watch_id):
            # Read again, since the watches before it may have taken minutes.
            if watch := watches.find(store, listed.id):
                yield from delivery.deliver(store, watch, receivers(watch.settings))
                known = {receiver_key(each.url) for each in receivers(watch.settings)}
                for key, waiting in outbox.counts(store, watch.id).items():
                    if key not in known:
                        yield Backlog(watch.id, "(not stored)", waiting=waiting, error=_NOT_STORED)


def signing_secret(watch_id: str, *, db: StorePath = None) -> str:
    """The signing key for webhooks that have no `secret`. Show it only to the operator."""
    with Store(db) as store:
        return secrets.signing_secret(store, watches.get(store, watch_id).id)
