"""Creating a watch."""

from itertools import count

from msgspec.structs import replace

from watcher import clock
from watcher.config.credentials import main_url
from watcher.config.parse import derive_id
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.store import secrets, watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.watches import receivers
from watcher.watches.edit import grant


def create(store: Store, settings: Settings, trust: Trust | None = None) -> StoredWatch:
    """Add a watch, by default for the operator.

    With no id of its own, an identical watch that is already there is returned.
    """
    trust = trust or Trust.of_operator(settings)
    receivers.check_new(settings)
    with store.transaction():
        if settings.id is not None:
            if watches.find(store, settings.id):
                raise UsageError(
                    f"There is already a watch {settings.id!r}; "
                    "choose another id, or change it with `watcher edit`."
                )
            watch_id = settings.id
        else:
            watch_id = _free_id(store, settings)
        if not watches.find(store, watch_id):
            watches.add(store, watch_id, replace(settings, id=watch_id), trust, clock.stamp())
            secrets.renew_feed_salt(store, watch_id)
        return grant(store, watches.get(store, watch_id), trust)


def _free_id(store: Store, settings: Settings) -> str:
    stem = derive_id(main_url(settings))
    for number in count(1):
        watch_id = stem if number == 1 else f"{stem[:58]}-{number}"
        taken = watches.find(store, watch_id)
        if taken is None or taken.settings == replace(settings, id=watch_id):
            break
    return watch_id
