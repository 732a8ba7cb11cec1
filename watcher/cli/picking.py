"""`--text`, which names a value as the page shows it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from watcher.api import picking
from watcher.api.editing import edit_watch
from watcher.api.watches import fetch_settings, require_store
from watcher.cli import options, terminal
from watcher.config.files import load_config
from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.errors import NotFoundError
from watcher.urls import start_address


def picked(
    target: Mapping[str, Any],
    flags: Mapping[str, Any],
    config: str | None = None,
    watch_id: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The target with a selector for its text, and the flags with what that needs.

    `watch_id` may name a watch whose value this one replaces.
    """
    saved = _saved(watch_id)
    base = load_config(config) if config else saved

    def check(given: Mapping[str, Any]) -> tuple[Settings, Trust]:
        settings = parse_settings(given, parse_settings(base))
        return settings, Trust.of_operator(settings)

    given = {**flags, "targets": [{**target, "id": _target_id(target)}]}
    edited, (choice,) = picking.with_selectors(given, check, db=options.db_to_fill())
    terminal.print_note(f"Found {picking.in_place(choice)}\nUsing {picking.as_flags(choice)}")
    if choice.render and saved and "url" not in saved and len(saved["targets"]) == 1:
        # As a flag it would hold for one run only.
        edit_watch(saved["id"], {"render": choice.render}, db=options.db())
    if choice.by_position:
        terminal.print_note("It has no name or label on the page, so it is known by its position.")
    return edited["targets"][0], {key: edited[key] for key in edited if key != "targets"}


def earlier_watch(target: Mapping[str, Any], watch_id: str | None) -> str | None:
    return picking.watch_with_target(_target_id(target), watch_id, db=options.db_to_fill())


def _target_id(target: Mapping[str, Any]) -> str:
    return picking.id_for_text(start_address(target["url"]), target["text"])


def _saved(watch_id: str | None) -> dict[str, Any]:
    with suppress(NotFoundError):
        require_store(options.db_to_fill())
        return fetch_settings(watch_id or "", db=options.db_to_fill())
    return {}
