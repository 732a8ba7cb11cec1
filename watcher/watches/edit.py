"""Changing a watch's settings, and which hosts it may reach."""

from msgspec.structs import replace

from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.store import secrets, watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.watches import receivers
from watcher.watches.checks import Options, checked
from watcher.watches.privacy import label_captures


def edit(store: Store, watch_id: str, options: Options) -> StoredWatch:
    """For the operator, who vouches for the hosts in the options, and for no others."""
    with store.transaction():
        watch = watches.get(store, watch_id)
        settings = checked(options, without_visitors_consent(watch))
        save(store, watch, settings, watch.trust | Trust.of_operator(parse_settings(options)))
        return watches.get(store, watch_id)


def without_visitors_consent(watch: StoredWatch) -> Settings:
    """A visitor's `share_private` must not cover secrets that the operator goes on to add."""
    is_operators = watch.trust.environment
    return watch.settings if is_operators else replace(watch.settings, share_private=False)


def save(store: Store, watch: StoredWatch, settings: Settings, trust: Trust) -> None:
    if settings.id != watch.id:
        raise UsageError(
            f"A watch keeps its id for good; leave it as {watch.id!r}, or create another watch."
        )
    if settings != watch.settings:
        label_captures(store, watch.id, watch.settings)
        receivers.check_new(settings, watch.settings)
        receivers.follow_edit(store, watch.id, watch.settings, settings)
        secrets.remember(store, watch.id, watch.settings)
        watches.save_settings(store, watch.id, settings)
    if trust.within(settings) != watch.trust:
        watches.save_trust(store, watch.id, trust.within(settings))


def grant(store: Store, watch: StoredWatch, trust: Trust) -> StoredWatch:
    settings = without_visitors_consent(watch) if trust.environment else watch.settings
    save(store, watch, settings, watch.trust | trust)
    return watches.get(store, watch.id)
