"""When only the key in a watched address is renewed, its pages keep their history."""

from msgspec.structs import replace

from watcher.config.credentials import address_of, renewed_parameters, with_renewed
from watcher.config.schema import Settings
from watcher.discovery.targets import watched_values
from watcher.store import addresses
from watcher.store.database import Store
from watcher.store.watches import StoredWatch, save_memory


def follow_renewed_keys(store: Store, watch: StoredWatch, settings: Settings) -> None:
    """Call this under the run's lock, before the pages are loaded."""
    if settings.url:
        _renew_site(store, watch, address_of(settings.url))
    if settings.targets:
        _renew_targets(store, watch.id, settings)


def _renew_site(store: Store, watch: StoredWatch, url: str) -> None:
    memory = watch.memory
    if not (renewed := renewed_parameters(memory.start_url or url, url)):
        return
    memory.start_url, memory.home = url, memory.home and with_renewed(memory.home, renewed)
    with store.transaction():
        addresses.move_site(store, watch.id, lambda old: with_renewed(old, renewed))
        save_memory(store, watch.id, memory)


def _renew_targets(store: Store, watch_id: str, settings: Settings) -> None:
    values = watched_values(settings)
    unclaimed = addresses.target_addresses(store, watch_id)
    unread = [value for value in values if (value.id, value.url) not in unclaimed]
    unclaimed -= {(value.id, value.url) for value in values}
    for value in unread:
        for old_id, old_url in unclaimed:
            if renewed := renewed_parameters(value.url, old_url):
                as_it_was = replace(value.target, url=with_renewed(value.target.url, renewed))
                [old] = watched_values(replace(settings, targets=(as_it_was,)))
                if old.id == old_id:
                    with store.transaction():
                        addresses.move_target(store, watch_id, old_id, value.id, value.url)
                        addresses.rename_request(store, watch_id, old.request, value.request)
