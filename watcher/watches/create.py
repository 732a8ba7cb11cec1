"""Making, finding and editing watches. Settings are checked here, before they are stored."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from watcher import clock
from watcher.config.checks import check_new_proxy
from watcher.config.credentials import login_of, main_url
from watcher.config.files import load_config
from watcher.config.parse import derive_id, parse_settings, setting_names, settings_to_dict
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.content.html.selecting import is_valid_selector
from watcher.discovery.targets import watched_values
from watcher.errors import UsageError
from watcher.noise.rules import Rules
from watcher.report.folder import check_writable
from watcher.store import feed_salts, secrets, watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import page_key, route_of, site_of
from watcher.watches import receivers
from watcher.watches.privacy import label_captures

Options = Mapping[str, object]


def checked(options: Options, base: Settings | None = None) -> Settings:
    """The options laid over `base`, as settings that a run can use."""
    settings = parse_settings(options, base)
    if settings.url is None and not settings.targets:
        raise UsageError("A watch needs something to watch; give it a url or targets.")
    if settings.url and (route := route_of(settings.url)):
        raise UsageError(
            f"A site is not crawled by routes such as {route}; leave that off to watch its first "
            "view, or watch this view as a target, as with --css body."
        )
    Rules.from_settings(settings)
    watched_values(settings)
    for selector in (settings.wait_for, *(target.wait_for for target in settings.targets)):
        if selector and not is_valid_selector(selector):
            raise UsageError(
                f"wait_for {selector!r} is not a CSS selector; write one like '#news'."
            )
    # A later run may start in another folder.
    return replace(
        settings,
        feed_dir=_absolute(settings.feed_dir),
        ca_bundle=_absolute(settings.ca_bundle),
        archivebox_dir=_absolute(settings.archivebox_dir),
    )


def _absolute(path: str | None) -> str | None:
    return str(Path(path).expanduser().absolute()) if path else None


def create(store: Store, settings: Settings, trust: Trust | None = None) -> StoredWatch:
    """Add a watch, by default for the operator.

    With no id of its own, an identical watch that is already there is returned.
    """
    trust = trust or Trust.of_operator(settings)
    receivers.check_new(settings)
    check_new_proxy(settings.proxy)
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
            feed_salts.renew(store, watch_id)
        return _granted(store, watches.get(store, watch_id), trust)


def _free_id(store: Store, settings: Settings) -> str:
    stem = derive_id(main_url(settings))
    for number in count(1):
        watch_id = stem if number == 1 else f"{stem[:58]}-{number}"
        taken = watches.find(store, watch_id)
        if taken is None or taken.settings == replace(settings, id=watch_id):
            break
    return watch_id


def edit(store: Store, watch_id: str, options: Options) -> StoredWatch:
    """For the operator, who vouches for the hosts in the options, and for no others."""
    with store.transaction():
        watch = watches.get(store, watch_id)
        settings = checked(options, _without_visitors_consent(watch))
        save(store, watch, settings, watch.trust | Trust.of_operator(parse_settings(options)))
        return watches.get(store, watch_id)


def _without_visitors_consent(watch: StoredWatch) -> Settings:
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
        check_new_proxy(settings.proxy, watch.settings.proxy)
        receivers.follow_edit(store, watch.id, watch.settings, settings)
        secrets.remember(store, watch.id, watch.settings)
        watches.save_settings(store, watch.id, settings)
    if trust.within(settings) != watch.trust:
        watches.save_trust(store, watch.id, trust.within(settings))


def _granted(store: Store, watch: StoredWatch, trust: Trust) -> StoredWatch:
    settings = _without_visitors_consent(watch) if trust.environment else watch.settings
    save(store, watch, settings, watch.trust | trust)
    return watches.get(store, watch.id)


def resolve(
    store: Store,
    *,
    watch_id: str | None = None,
    url: str | None = None,
    config: str | None = None,
    options: Options,
) -> StoredWatch:
    """The watch that a run names. A URL or a config makes it on first use, with the options."""
    named = {name: value for name, value in (("id", watch_id), ("url", url)) if value}
    if config:
        return _from_config(store, read_config(config, named))
    if url:
        return _from_url(store, checked({**options, **named}))
    if watch_id:
        return watches.get(store, watch_id)
    raise UsageError("Say what to watch: give an id, a url or a config.")


def resolve_target(store: Store, watch_id: str | None, options: Options) -> StoredWatch:
    """Given the id of a watch of one value, the target in the options replaces that one."""
    settings = checked({**options, "id": watch_id})
    existing = watches.find(store, watch_id) if watch_id else None
    if existing and existing.settings.url is None and len(existing.settings.targets) == 1:
        return edit(store, existing.id, {"targets": options["targets"]})
    return _from_url(store, settings)


class Config(NamedTuple):
    settings: Settings
    keys: list[str]
    file: str | None
    """The file, if the id comes from its name."""


def read_config(config: str, overrides: Options) -> Config:
    """A file or inline JSON. A file without an id takes it from the file's name."""
    raw = load_config(config)
    settings = checked(overrides, parse_settings(raw))
    if settings.id is None and not config.lstrip().startswith("{"):
        path = Path(config).expanduser()
        settings = replace(settings, id=derive_id(path.stem))
        return Config(settings, setting_names(raw), str(path.resolve()))
    return Config(settings, setting_names(raw), None)


def create_from_config(store: Store, config: Config) -> StoredWatch:
    with store.transaction():
        return _remember(store, create(store, config.settings), config)


def _from_config(store: Store, config: Config) -> StoredWatch:
    """A config sets what it names, resets what it has stopped naming, and leaves the rest."""
    with store.transaction():
        watch = _same_watch(store, config.settings)
        if watch is None:
            return create_from_config(store, config)
        _check_same_file(watch, config)
        given = settings_to_dict(config.settings)
        names = {*given, *config.keys, *watch.memory.config_keys} - {"id"}
        if not _sites(config.settings) <= _sites(watch.settings):
            names.add("headers")  # They may be secrets, meant for the hosts that it had.
        base = _without_visitors_consent(watch)
        settings = checked({name: given.get(name) for name in names}, base)
        save(store, watch, settings, watch.trust | Trust.of_operator(config.settings))
        return _remember(store, watches.get(store, watch.id), config)


def _sites(settings: Settings) -> set[str]:
    urls = (settings.url, *(target.url for target in settings.targets))
    return {*map(site_of, filter(None, urls)), *settings.allowed_hosts}


def note_file_edit(store: Store, watch_id: str, raw: Options) -> None:
    """So that running the file later resets what it has by then stopped naming."""
    memory = watches.get(store, watch_id).memory
    memory.config_keys = sorted({*memory.config_keys, *setting_names(raw)})
    watches.save_memory(store, watch_id, memory)


def _check_same_file(watch: StoredWatch, config: Config) -> None:
    other = watch.memory.config_file
    is_another = config.file and other and other != config.file and Path(other).exists()
    if is_another and _subject(watch.settings) != _subject(config.settings):
        raise UsageError(
            f"{config.file} would replace the watch {watch.id!r}, which is named after {other}; "
            "give one of the files an id."
        )


def _remember(store: Store, watch: StoredWatch, config: Config) -> StoredWatch:
    memory = replace(watch.memory, config_file=config.file, config_keys=config.keys)
    if memory != watch.memory:
        watch.memory = memory
        watches.save_memory(store, watch.id, memory)
    return watch


def _from_url(store: Store, settings: Settings) -> StoredWatch:
    with store.transaction():
        existing = _same_watch(store, settings)
        if existing is None:
            # A run that is refused must not leave a watch behind with the mistake in it.
            if settings.feed_dir:
                check_writable(Path(settings.feed_dir))
            return create(store, settings)
    if _subject(existing.settings) != _subject(settings):
        raise UsageError(
            f"The watch {existing.id!r} watches something else; "
            "choose another id, or change it with `watcher edit`."
        )
    save(store, existing, _with_logins(existing.settings, settings), existing.trust)
    return _granted(store, watches.get(store, existing.id), Trust.of_operator(settings))


def _with_logins(stored: Settings, given: Settings) -> Settings:
    """A URL that is run with another `user:password@` is the same watch, with a new login."""
    targets = tuple(
        replace(old, url=new.url) if login_of(new.url) else old
        for old, new in zip(stored.targets, given.targets, strict=True)
    )
    return replace(
        stored, url=given.url if login_of(given.url or "") else stored.url, targets=targets
    )


def _same_watch(store: Store, settings: Settings) -> StoredWatch | None:
    if settings.id is not None:
        return watches.find(store, settings.id)
    subject = _subject(settings)
    return next((w for w in watches.every(store) if _subject(w.settings) == subject), None)


def _subject(settings: Settings) -> object:
    """What a watch without an id is known by."""
    return settings.url and page_key(settings.url), [value.id for value in watched_values(settings)]
