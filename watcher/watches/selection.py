"""Choosing several watches by id or by tag, and editing them together."""

from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.config.tags import has_any, parse_tags
from watcher.errors import NotFoundError, UsageError
from watcher.store import watches
from watcher.store.database import Store
from watcher.store.watches import StoredWatch

T = TypeVar("T")

# The same value in several watches would make them copies, or overwrite each other's feeds.
_OWN_SETTINGS = ("id", "url", "targets", "feed_dir")


def select(store: Store, ids: Collection[str], tags: Collection[str]) -> list[StoredWatch]:
    """The watches with these ids, or else with any of these tags. Never all by accident."""
    if bool(ids) == bool(tags):
        raise UsageError(f"Say which watches: give ids or tags{', but not both' * bool(ids)}.")
    if ids:
        ids = [ids] if isinstance(ids, str) else ids
        return [watches.get(store, each) for each in dict.fromkeys(ids)]
    found = watches.with_tags(store, tags)
    # A mistyped tag must not pass for a group in which nothing changed.
    for tag in parse_tags(tags):
        if not any(has_any(watch.settings.tags, [tag]) for watch in found):
            known = {each for watch in watches.every(store) for each in watch.settings.tags}
            nearest = get_close_matches(tag, known, n=1)
            advice = f"did you mean {nearest[0]!r}?" if nearest else "`watcher list` shows them."
            raise NotFoundError(f"No watch has the tag {tag!r}; {advice}")
    return found


def refuse_own_settings(chosen: Sequence[StoredWatch], edit: Mapping[str, Any]) -> None:
    given = parse_settings(edit) if len(chosen) > 1 else Settings()
    for name in _OWN_SETTINGS:
        if getattr(given, name):
            raise UsageError(f"Each watch needs its own {name}; set it for one watch at a time.")


def retagging(
    store: Store, watch_id: str, add: Collection[str], remove: Collection[str]
) -> dict[str, Any]:
    """The edit that adds and removes these tags, and keeps the others."""
    removed, own = parse_tags(remove), watches.get(store, watch_id).settings.tags
    return {"tags": [*(tag for tag in own if not has_any([tag], removed)), *parse_tags(add)]}


def edit_each(
    store: Store, chosen: Sequence[StoredWatch], edit: Callable[[str], T]
) -> dict[str, T]:
    """All or nothing. Among several watches, an error names the one that refused the edit."""
    results = {}
    with store.transaction():
        for watch in chosen:
            try:
                results[watch.id] = edit(watch.id)
            except UsageError as error:
                if len(chosen) == 1:
                    raise
                raise UsageError(f"No watch was edited, because of {watch.id}: {error}") from error
    return results
