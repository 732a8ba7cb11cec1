"""Finding the watch that a run names by id, URL or settings file, or creating it on first use."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from watcher.config.credentials import login_of
from watcher.config.files import load_config
from watcher.config.parse import derive_id, parse_settings, setting_names, settings_to_dict
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.discovery.targets import watched_values
from watcher.errors import UsageError
from watcher.report.folder import check_writable
from watcher.store import watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import page_key, site_of
from watcher.watches.editing import (
    Options,
    checked,
    create,
    edit,
    grant,
    save,
    without_visitors_consent,
)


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


class ConfigFile(NamedTuple):
    settings: Settings
    keys: list[str]
    file: str | None
    """The file, if the id comes from its name."""


def read_config(config: str, overrides: Options) -> ConfigFile:
    """A file or inline JSON. A file without an id takes it from the file's name."""
    raw = load_config(config)
    settings = checked(overrides, parse_settings(raw))
    if settings.id is None and not config.lstrip().startswith("{"):
        path = Path(config).expanduser()
        settings = replace(settings, id=derive_id(path.stem))
        return ConfigFile(settings, setting_names(raw), str(path.resolve()))
    return ConfigFile(settings, setting_names(raw), None)


def create_from_config(store: Store, config: ConfigFile) -> StoredWatch:
    with store.transaction():
        return _remember(store, create(store, config.settings), config)


def _from_config(store: Store, config: ConfigFile) -> StoredWatch:
    """Set the config's keys, reset those that were taken out of it, and leave the rest."""
    with store.transaction():
        watch = _same_watch(store, config.settings, config.file)
        if watch is None:
            return create_from_config(store, config)
        _check_same_file(watch, config)
        given = settings_to_dict(config.settings)
        names = {*given, *config.keys, *watch.memory.config_keys} - {"id"}
        if not _sites(config.settings) <= _sites(watch.settings):
            names.add("headers")  # They may be secrets, meant for the hosts that it had.
        base = without_visitors_consent(watch)
        settings = checked({name: given.get(name) for name in names}, base)
        save(store, watch, settings, watch.trust | Trust.of_operator(config.settings))
        return _remember(store, watches.get(store, watch.id), config)


def _sites(settings: Settings) -> set[str]:
    urls = (settings.url, *(target.url for target in settings.targets))
    return {*map(site_of, filter(None, urls)), *settings.allowed_hosts}


def note_file_edit(store: Store, watch_id: str, raw: Options) -> None:
    """Remember the file's keys, so that a later run resets those that were taken out of it."""
    memory = watches.get(store, watch_id).memory
    memory.config_keys = sorted({*memory.config_keys, *setting_names(raw)})
    watches.save_memory(store, watch_id, memory)


def _check_same_file(watch: StoredWatch, config: ConfigFile) -> None:
    other = watch.memory.config_file
    is_another = config.file and other and other != config.file and Path(other).exists()
    if is_another and _subject(watch.settings) != _subject(config.settings):
        raise UsageError(
            f"{config.file} would replace the watch {watch.id!r}, which is named after {other}; "
            "give one of the files an id."
        )


def _remember(store: Store, watch: StoredWatch, config: ConfigFile) -> StoredWatch:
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
        edit = f"watcher edit {existing.id}" + " --url URL" * bool(settings.url)
        raise UsageError(
            f"The watch {existing.id!r} watches something else; "
            f"choose another id, or change it with `{edit}`."
        )
    save(store, existing, _with_logins(existing.settings, settings), existing.trust)
    return grant(store, watches.get(store, existing.id), Trust.of_operator(settings))


def _with_logins(stored: Settings, given: Settings) -> Settings:
    """A URL that is run with another `user:password@` is the same watch, with a new login."""
    targets = tuple(
        replace(old, url=new.url) if login_of(new.url) else old
        for old, new in zip(stored.targets, given.targets, strict=True)
    )
    return replace(
        stored, url=given.url if login_of(given.url or "") else stored.url, targets=targets
    )


def _same_watch(store: Store, settings: Settings, file: str | None = None) -> StoredWatch | None:
    """A file or a cron line that has a watch's former id must not make a second watch."""
    if settings.id is None:
        candidates = watches.every(store)
    elif watch := watches.find(store, settings.id):
        return watch
    else:
        candidates = watches.once_named(store, settings.id)
    subject = _subject(settings)
    for watch in candidates:
        if _subject(watch.settings) == subject or (file and file == watch.memory.config_file):
            return watch
    return None


def _subject(settings: Settings) -> object:
    """The site and the targets. They identify a watch that is given without an id."""
    return settings.url and page_key(settings.url), [value.id for value in watched_values(settings)]
