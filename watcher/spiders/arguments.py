"""The spider's arguments: which watch to run, where it is stored, and this run's overrides."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from watcher.config.trust import Trust
from watcher.errors import UsageError, WatcherError
from watcher.run.run import Run
from watcher.run.start import start_run
from watcher.store.database import Store
from watcher.store.watches import find
from watcher.watches import editing, resolve
from watcher.watches.due import due_since

_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off", "")


def is_on(arguments: Mapping[str, Any], name: str) -> bool:
    value = str(arguments.get(name, "")).strip().lower()
    if value not in _ON + _OFF:
        raise UsageError(f"{name} must be 1 or 0, not {value!r}.")
    return value in _ON


def begin_run(arguments: Mapping[str, Any]) -> Run:
    """Any argument that is not the spider's own is a setting. `_name`s are for watcher's jobs."""
    options = {name: value for name, value in arguments.items() if not name.startswith("_")}
    for name in ("fail_on_change", "quiet"):
        is_on(options, name)
        options.pop(name, None)
    reset = is_on(options, "reset")
    options.pop("reset", None)
    watch_id, url, config = (options.pop(name, None) for name in ("id", "url", "config"))
    store: Store = arguments.get("_open_store", Store)(options.pop("db", None))
    try:
        store.use_wal()
        if config and is_on(arguments, "_needs_history"):
            _check_history(store, config)
        watch = resolve.resolve(store, watch_id=watch_id, url=url, config=config, options=options)
        if "_trust" in arguments:
            # A dispatched watch gets no more than it had where it was made.
            editing.save(
                store, watch, watch.settings, msgspec.json.decode(arguments["_trust"], type=Trust)
            )
        if "_feed_root" in arguments and not watch.settings.feed_dir:
            options.setdefault("feed_dir", Path(arguments["_feed_root"]) / watch.id)
        only_due = is_on(arguments, "_only_due")
        wanted_at = due_since(store, watch) if only_due else arguments.get("_asked_at")
    except BaseException:
        store.close()
        raise
    run = start_run(store, watch.id, options, reset=reset, only_due=only_due)
    run.wanted_at = wanted_at or run.wanted_at
    return run


def _check_history(store: Store, config: str) -> None:
    watch_id = resolve.read_config(config, {}).settings.id or ""
    if find(store, watch_id) is None:
        raise WatcherError(
            f"The store {store.path} has no history of {watch_id!r}; import a backup of it there, "
            "or dispatch it with --afresh."
        )
