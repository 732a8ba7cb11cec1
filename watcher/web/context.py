"""The running server, as the routes see it."""

import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from flask import current_app, request

from watcher.api import editing, running, selection, watches
from watcher.api.ignoring import IgnoreRule
from watcher.api.permissions import (
    Edits,
    check_edit,
    check_new,
    create_for_visitor,
    edit_for_visitor,
    edit_many_for_visitor,
    trust_for_receivers,
)
from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.errors import AlreadyRunningError
from watcher.records import Watch
from watcher.web.credentials import GuessLimit
from watcher.web.runner import Runner

EXTENSION = "watcher"


@dataclass(frozen=True)
class Server:
    db: Path
    runner: Runner
    token: str = field(repr=False)
    host: str = "127.0.0.1"
    """The address that it listens on."""
    allowed_hosts: tuple[str, ...] = ()
    """Further names by which it may be asked for."""
    allow_private: bool = False
    has_scheduler: bool = True
    spare_token: str = field(default_factory=secrets.token_hex, repr=False)
    """Valid until a restart. It lets the owner in when guesses have locked a short token."""
    token_guesses: GuessLimit = field(default_factory=GuessLimit)
    feed_guesses: GuessLimit = field(default_factory=GuessLimit)
    """Counted apart, so that a feed reader with old addresses keeps nobody from signing in."""

    def get_watch(self, watch_id: str) -> Watch:
        return watches.get_watch(watch_id, db=self.db)

    def create_watch(self, settings: Mapping[str, Any]) -> Watch:
        return create_for_visitor(settings, allow_private=self.allow_private, db=self.db)

    def edit_watch(self, watch_id: str, edits: Edits) -> Watch:
        return edit_for_visitor(watch_id, edits, allow_private=self.allow_private, db=self.db)

    def check_new(self, settings: Mapping[str, Any]) -> tuple[Settings, Trust]:
        return check_new(settings, allow_private=self.allow_private)

    def check_edit(self, watch_id: str, edits: Mapping[str, Any]) -> tuple[Settings, Trust]:
        return check_edit(watch_id, edits, allow_private=self.allow_private, db=self.db)

    def add_rule(self, watch_id: str, rule: IgnoreRule) -> None:
        def edits() -> Mapping[str, Any]:
            return rule.added_to(parse_settings(watches.fetch_settings(watch_id, db=self.db)))

        self.edit_watch(watch_id, edits)

    def edit_watches(
        self,
        ids: Collection[str],
        settings: Mapping[str, Any],
        *,
        add_tags: Collection[str] = (),
        remove_tags: Collection[str] = (),
    ) -> list[Watch]:
        return edit_many_for_visitor(
            ids,
            settings,
            add_tags=add_tags,
            remove_tags=remove_tags,
            allow_private=self.allow_private,
            db=self.db,
        )

    def run_watches(self, ids: Collection[str], tags: Collection[str] = ()) -> list[str]:
        """Queue a run of each. Returns the ids of those that were not running already."""
        started = []
        for watch_id in running.to_run(ids, tags, self.db):
            with suppress(AlreadyRunningError):
                started.append(self.runner.start(watch_id, is_one_of_many=True).watch_id)
        return started

    def delete_watches(self, ids: Collection[str]) -> list[str]:
        self._refuse_queued(ids)
        return selection.delete_watches(ids, db=self.db)

    def rename_watch(self, watch_id: str, new_id: str) -> Watch:
        self._refuse_queued([watch_id])
        return editing.rename_watch(watch_id, new_id, db=self.db)

    def _refuse_queued(self, ids: Collection[str]) -> None:
        """The store does not know of a run that is only queued."""
        for watch_id in ids:
            if self.runner.get(watch_id):
                raise AlreadyRunningError.of(watch_id)

    def trust_for_digest(self, settings: Settings) -> Trust:
        return trust_for_receivers(settings, allow_private=self.allow_private)


def server() -> Server:
    found: Server = current_app.extensions[EXTENSION]
    return found


def is_api_request() -> bool:
    return f"{request.path}/".startswith(("/api/", "/health/", "/metrics/"))
