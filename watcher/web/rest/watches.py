"""Listing, making, editing and deleting watches."""

from __future__ import annotations

from dataclasses import replace

from flask import Response, url_for

from watcher.api import watches as api
from watcher.errors import AlreadyRunningError
from watcher.records import Watch
from watcher.web import permissions
from watcher.web.context import server
from watcher.web.errors import server_paths
from watcher.web.rest.exchange import answer, json_body
from watcher.web.security import feed_url


def list_watches() -> Response:
    return answer([_shown(watch) for watch in api.list_watches(db=server().db)])


def create_watch() -> Response:
    watch = permissions.create_for_visitor(
        json_body(), allow_private=server().allow_private, db=server().db
    )
    response = answer(_shown(watch), 201)
    response.location = url_for(".get_watch", watch_id=watch.id)
    return response


def get_watch(watch_id: str) -> Response:
    return answer(_shown(api.get_watch(watch_id, db=server().db)))


def edit_watch(watch_id: str) -> Response:
    watch = permissions.edit_for_visitor(
        watch_id, json_body(), allow_private=server().allow_private, db=server().db
    )
    return answer(_shown(watch))


def delete_watch(watch_id: str) -> Response:
    if server().runner.get(watch_id):
        raise AlreadyRunningError.of(watch_id)
    api.delete_watch(watch_id, db=server().db)
    return Response(status=204)


def _shown(watch: Watch) -> object:
    # A run that is queued here is not in the store yet.
    watch = replace(watch, running=watch.running or server().runner.get(watch.id) is not None)
    return server_paths().shown(watch.to_dict()) | {"feed_url": feed_url(watch.id)}
