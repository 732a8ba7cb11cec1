"""The spider's arguments: which watch to run, where it is stored, and this run's overrides."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from watcher.errors import UsageError
from watcher.runs import watches
from watcher.runs.run import Run
from watcher.store.database import Store

_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off", "")


def is_on(arguments: Mapping[str, Any], name: str) -> bool:
    value = str(arguments.get(name, "")).strip().lower()
    if value not in _ON + _OFF:
        raise UsageError(f"{name} must be 1 or 0, not {value!r}.")
    return value in _ON


def begin_run(arguments: Mapping[str, Any]) -> Run:
    """Any argument that is not the spider's own, or scrapyd's, is a setting."""
    options = {name: value for name, value in arguments.items() if not name.startswith("_")}
    for name in ("fail_on_change", "quiet"):
        is_on(options, name)
        options.pop(name, None)
    reset = is_on(options, "reset")
    options.pop("reset", None)
    watch_id, url, config = (options.pop(name, None) for name in ("id", "url", "config"))
    store = Store(options.pop("db", None))
    try:
        watch = watches.resolve(store, watch_id=watch_id, url=url, config=config, options=options)
    except BaseException:
        store.close()
        raise
    return Run(store, watch.id, options, reset=reset)
