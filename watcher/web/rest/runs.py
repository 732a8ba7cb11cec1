"""Starting, following and cancelling a run."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec
from flask import Response, request

from watcher.api.watches import get_watch
from watcher.errors import NotFoundError
from watcher.web.context import server
from watcher.web.errors import server_paths
from watcher.web.rest.exchange import answer
from watcher.web.runner import LiveRun
from watcher.web.server_paths import ServerPaths

_EVENT_STREAM = "text/event-stream"
_HEARTBEAT = b": running\n\n"


def start_run(watch_id: str) -> Response:
    return _follow(server().runner.start(watch_id))


def follow_run(watch_id: str) -> Response:
    return _follow(_in_progress(watch_id))


def cancel_run(watch_id: str) -> Response:
    _in_progress(watch_id).cancel()
    return answer({"status": "cancelling"}, 202)


def _in_progress(watch_id: str) -> LiveRun:
    if live := server().runner.get(watch_id):
        return live
    if get_watch(watch_id, db=server().db).running:
        raise NotFoundError(
            f"The run of {watch_id!r} was not started by this server; follow or stop it there."
        )
    raise NotFoundError(f"The watch {watch_id!r} is not running; POST here to run it.")


def _follow(live: LiveRun) -> Response:
    accepted = request.accept_mimetypes
    if (
        _EVENT_STREAM in accepted.values()
        and accepted[_EVENT_STREAM] >= accepted["application/json"]
    ):
        unbuffered = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return Response(_stream(live, server_paths()), mimetype=_EVENT_STREAM, headers=unbuffered)
    return answer(server_paths().shown(live.wait().to_dict()))


def _stream(live: LiveRun, paths: ServerPaths) -> Iterator[bytes]:
    # The headers leave with the first bytes, and a queued run may be silent for long.
    yield _HEARTBEAT
    for event in live.follow():
        if event is None:
            yield _HEARTBEAT
        else:
            yield _event(
                event.type, event.data if event.type == "change" else paths.shown(event.data)
            )
    if live.error:
        yield _event("error", {"error": paths.scrub(str(live.error))})


def _event(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(data))
