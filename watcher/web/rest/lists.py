"""Changes, pages, runs and search."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import urlencode

from flask import Response, request

from watcher.api import changes, runs, watches
from watcher.api.search import search as search_versions
from watcher.web.context import server
from watcher.web.errors import server_paths
from watcher.web.rest.exchange import answer, flag, number

DEFAULT_LIMIT = 100
DEFAULT_HITS = 20
MAX_LIMIT = 1000


def list_changes(watch_id: str) -> Response:
    limit = _limit(DEFAULT_LIMIT)
    found = changes.list_changes(
        watch_id,
        since=request.args.get("since"),
        after=number("after", 0),
        topic=request.args.get("topic"),
        limit=limit + 1,
        db=server().db,
    )
    return _part(found, limit, after=found[:limit][-1].cursor if found else 0)


def list_runs(watch_id: str) -> Response:
    limit, offset = _limit(DEFAULT_LIMIT), number("offset", 0)
    found = runs.list_runs(watch_id, limit + 1, offset, db=server().db)
    shown = [server_paths().shown(run.to_dict()) for run in found]
    return _part(shown, limit, offset=offset + limit)


def list_pages(watch_id: str) -> Response:
    rows = watches.list_pages(watch_id, only_changes=flag("only_changes"), db=server().db)
    return answer([server_paths().shown(row.to_dict()) if row.error else row for row in rows])


def search() -> Response:
    result = search_versions(
        request.args.get("q", ""),
        watch=request.args.get("watch"),
        since=request.args.get("since"),
        until=request.args.get("until"),
        limit=_limit(DEFAULT_HITS, least=0),
        offset=number("offset", 0),
        db=server().db,
    )
    return answer(result)


def _limit(default: int, least: int = 1) -> int:
    return min(number("limit", default, least), MAX_LIMIT)


def _part(found: Sequence[object], limit: int, **onward: int) -> Response:
    """`found` has one more than `limit` if there is a next part, which `onward` asks for."""
    response = answer(found[:limit])
    if len(found) > limit:
        query = urlencode({**request.args.to_dict(), **onward})
        response.headers["Link"] = f'<{request.path}?{query}>; rel="next"'
    return response
