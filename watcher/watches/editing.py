"""Checking a watch's settings, and saving them with the hosts that it may reach."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from watcher import clock
from watcher.config.credentials import main_url, watched_requests
from watcher.config.parse import derive_id, parse_settings
from watcher.config.schema import Settings
from watcher.config.steps import selector_of, step_name
from watcher.config.trust import Trust
from watcher.content.html.selecting import is_valid_selector
from watcher.discovery.targets import watched_values
from watcher.errors import UsageError
from watcher.noise.rules import Rules
from watcher.store import secrets, watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.watches import receivers
from watcher.watches.privacy import label_captures

Options = Mapping[str, object]


def checked(options: Options, base: Settings | None = None) -> Settings:
    """Apply the options to `base`. Raises UsageError if a run could not use the result."""
    settings = parse_settings(options, base)
    if settings.url is None and not settings.targets:
        raise UsageError("A watch needs something to watch; give it a url or targets.")
    Rules.from_settings(settings)
    watched_values(settings)
    for selector in (settings.wait_for, *(target.wait_for for target in settings.targets)):
        if selector and not is_valid_selector(selector):
            raise UsageError(
                f"wait_for {selector!r} is not a CSS selector; write one like '#news'."
            )
    _check_steps(settings)
    # A later run may start in another folder.
    return replace(
        settings,
        feed_dir=_absolute(settings.feed_dir),
        ca_bundle=_absolute(settings.ca_bundle),
        archivebox_dir=_absolute(settings.archivebox_dir),
    )


def _check_steps(settings: Settings) -> None:
    if settings.steps and not settings.url:
        raise UsageError("A watch's steps are for its start page; give a target its own steps.")
    for request in watched_requests(settings):
        for number, step in enumerate(request.steps, 1):
            if (selector := selector_of(step)) and not is_valid_selector(selector):
                raise UsageError(
                    f"The selector of {step_name(number, step)} is not CSS; write one like '#news'."
                )


def _absolute(path: str | None) -> str | None:
    return str(Path(path).expanduser().absolute()) if path else None


def create(store: Store, settings: Settings, trust: Trust | None = None) -> StoredWatch:
    """Add a watch, by default for the operator.

    With no id of its own, an identical watch that is already there is returned.
    """
    trust = trust or Trust.of_operator(settings)
    receivers.check_new(settings)
    with store.transaction():
        if settings.id and watches.find(store, settings.id):
            raise UsageError(
                f"There is already a watch {settings.id!r}; "
                "choose another id, or change it with `watcher edit`."
            )
        watch_id = settings.id or _free_id(store, settings)
        if not watches.find(store, watch_id):
            watches.add(store, watch_id, replace(settings, id=watch_id), trust, clock.stamp())
            secrets.renew_feed_salt(store, watch_id)
        return grant(store, watches.get(store, watch_id), trust)


def _free_id(store: Store, settings: Settings) -> str:
    stem = derive_id(main_url(settings))
    for number in count(1):
        watch_id = stem if number == 1 else f"{stem[:58]}-{number}"
        taken = watches.find(store, watch_id)
        for watch in filter(None, (taken, *watches.once_named(store, watch_id))):
            if watch.settings == replace(settings, id=watch.id):
                return watch.id
        if taken is None:
            break
    return watch_id


def edit(store: Store, watch_id: str, options: Options) -> StoredWatch:
    """An edit by the operator. Only the hosts that the options name become trusted."""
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
            f"A watch keeps its id when it is edited; leave it as {watch.id!r}, or rename it."
        )
    if settings != watch.settings:
        label_captures(store, watch.id, watch.settings)
        receivers.check_new(settings, watch.settings)
        receivers.follow_edit(store, watch, settings)
        secrets.remember(store, watch.id, watch.settings)
        watches.save_settings(store, watch.id, settings)
    if trust.within(settings) != watch.trust:
        watches.save_trust(store, watch.id, trust.within(settings))


def grant(store: Store, watch: StoredWatch, trust: Trust) -> StoredWatch:
    settings = without_visitors_consent(watch) if trust.environment else watch.settings
    save(store, watch, settings, watch.trust | trust)
    return watches.get(store, watch.id)
