"""The REST API: its routes, its OpenAPI document, the feeds, /health and /metrics."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import urlencode

import msgspec
from flask import Blueprint, Response, abort, request, url_for
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from watcher.api import changes, logins, watches
from watcher.api.diffs import Diff, diff
from watcher.api.feeds import Feed
from watcher.api.review import review_changes
from watcher.api.search import search as search_versions
from watcher.api.server_paths import ServerPaths
from watcher.errors import NotFoundError, UsageError, WatcherError
from watcher.records import Watch
from watcher.report.feeds import FeedFormat
from watcher.web import rest_picking
from watcher.web.context import server
from watcher.web.feed_urls import feed_url
from watcher.web.metrics import metrics_text
from watcher.web.openapi import openapi_document
from watcher.web.rest_json import Review, flag, json_body, json_response
from watcher.web.runner import LiveRun
from watcher.web.server_paths import server_paths

DEFAULT_LIMIT = 100
DEFAULT_HITS = 20
MAX_LIMIT = 1000
MAX_WORDS = 20
MAX_INTEGER = 2**63 - 1
MEDIA_TYPES: dict[FeedFormat, str] = {
    "atom": "application/atom+xml",
    "rss": "application/rss+xml",
    "jsonfeed": "application/feed+json",
}
_EVENT_STREAM = "text/event-stream"
_HEARTBEAT = b": running\n\n"

api = Blueprint("api", __name__)


@api.get("/api/watch")
def list_watches() -> Response:
    found = watches.list_watches(
        tags=request.args.getlist("tag"),
        unreviewed=flag("unreviewed"),
        sort=request.args.get("sort") or "created",
        db=server().db,
    )
    return json_response([_shown(watch) for watch in found])


@api.patch("/api/watch")
def edit_watches() -> Response:
    add, remove = request.args.getlist("add_tag"), request.args.getlist("remove_tag")
    edited = server().edit_watches(_selected(), json_body(), add_tags=add, remove_tags=remove)
    return json_response(list(map(_shown, edited)))


@api.delete("/api/watch")
def delete_watches() -> Response:
    return json_response({"deleted": server().delete_watches(_selected())})


@api.post("/api/run")
def run_watches() -> Response:
    started = server().run_watches(request.args.getlist("id"), request.args.getlist("tag"))
    return json_response({"started": started}, 202)


def _selected() -> list[str]:
    ids, tags = request.args.getlist("id"), request.args.getlist("tag")
    return [watch.id for watch in watches.select_watches(ids, tags=tags, db=server().db)]


@api.post("/api/watch")
def create_watch() -> Response:
    watch = server().create_watch(rest_picking.resolved(json_body()))
    response = json_response(_shown(watch), 201)
    response.location = url_for(".get_watch", watch_id=watch.id)
    return response


@api.get("/api/watch/<watch_id>")
def get_watch(watch_id: str) -> Response:
    return json_response(_shown(server().get_watch(watch_id)))


@api.patch("/api/watch/<watch_id>")
def edit_watch(watch_id: str) -> Response:
    edits = rest_picking.resolved(json_body(), watch_id)
    return json_response(_shown(server().edit_watch(watch_id, edits)))


@api.delete("/api/watch/<watch_id>")
def delete_watch(watch_id: str) -> Response:
    server().delete_watches([watch_id])
    return Response(status=204)


@api.post("/api/watch/<watch_id>/rename")
def rename_watch(watch_id: str) -> Response:
    body = json_body()
    if set(body) != {"id"}:
        raise UsageError('The body must hold the new id alone; send one like {"id": "acme"}.')
    return json_response(_shown(server().rename_watch(watch_id, body["id"])))


@api.post("/api/watch/<watch_id>/retry-login")
def retry_login(watch_id: str) -> Response:
    logins.retry_login(watch_id, db=server().db)
    return Response(status=204)


def _shown(watch: Watch) -> object:
    # A run that is queued here is not in the store yet.
    running = watch.running or server().runner.get(watch.id) is not None
    shown = server_paths().shown(watch.to_dict())
    return shown | {"running": running, "feed_url": feed_url(watch.id)}


@api.post("/api/watch/<watch_id>/run")
def start_run(watch_id: str) -> Response:
    return _follow(server().runner.start(watch_id))


@api.get("/api/watch/<watch_id>/run")
def follow_run(watch_id: str) -> Response:
    return _follow(_in_progress(watch_id))


@api.delete("/api/watch/<watch_id>/run")
def cancel_run(watch_id: str) -> Response:
    _in_progress(watch_id).cancel()
    return json_response({"status": "cancelling"}, 202)


def _in_progress(watch_id: str) -> LiveRun:
    if live := server().runner.get(watch_id):
        return live
    if server().get_watch(watch_id).running:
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
    return json_response(server_paths().shown(live.wait().to_dict()))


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


@api.get("/api/changes")
@api.get("/api/watch/<watch_id>/changes")
def list_changes(watch_id: str | None = None) -> Response:
    limit = _limit(DEFAULT_LIMIT)
    found = changes.list_changes(
        watch_id,
        tags=request.args.getlist("tag"),
        since=request.args.get("since"),
        after=_number("after", 0),
        topic=request.args.get("topic"),
        unreviewed=flag("unreviewed"),
        limit=limit + 1,
        db=server().db,
    )
    return _paginated(found, limit, after=found[:limit][-1].cursor if found else 0)


@api.post("/api/review")
def review() -> Response:
    try:
        asked = msgspec.convert(json_body(), Review)
    except msgspec.ValidationError as error:
        raise UsageError(f'{error}; send a body like {{"ids": ["3f2a91c0"]}}.') from None
    return json_response(review_changes(**msgspec.structs.asdict(asked), db=server().db))


@api.get("/api/watch/<watch_id>/diff")
def get_diff(watch_id: str) -> Response:
    given = request.args.get
    if (fmt := given("format") or "json") not in ("json", "html"):
        raise UsageError(f"There is no format {fmt[:40]!r}; use json or html.")
    ends = {"start": given("from"), "end": given("to")}
    found = diff(watch_id, given("url"), target=given("target") or None, **ends, db=server().db)
    return redline_download(found, watch_id) if fmt == "html" else json_response(found.changes)


def redline_download(found: Diff, name: str) -> Response:
    response = Response(found.html(), mimetype="text/html")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}-redline.html")
    return response


@api.get("/api/watch/<watch_id>/runs")
def list_runs(watch_id: str) -> Response:
    limit, offset = _limit(DEFAULT_LIMIT), _number("offset", 0)
    found = watches.list_runs(watch_id, limit + 1, offset, db=server().db)
    shown = [server_paths().shown(run.to_dict()) for run in found]
    return _paginated(shown, limit, offset=offset + limit)


@api.get("/api/watch/<watch_id>/pages")
def list_pages(watch_id: str) -> Response:
    rows = watches.list_pages(watch_id, only_changes=flag("only_changes"), db=server().db)
    return json_response(
        [server_paths().shown(row.to_dict()) if row.error else row for row in rows]
    )


@api.post("/api/pick")
def pick() -> Response:
    return json_response(rest_picking.choices(json_body()))


@api.get("/api/search")
def search() -> Response:
    result = search_versions(
        request.args.get("q", ""),
        watch=request.args.get("watch"),
        since=request.args.get("since"),
        until=request.args.get("until"),
        limit=_limit(DEFAULT_HITS, least=0),
        offset=_number("offset", 0),
        db=server().db,
    )
    return json_response(result)


def _limit(default: int, least: int = 1) -> int:
    return min(_number("limit", default, least), MAX_LIMIT)


def _paginated(found: Sequence[object], limit: int, **next_query: int) -> Response:
    """`found` holds more than `limit` items if there is a next page. `next_query` asks for it."""
    response = json_response(found[:limit])
    if len(found) > limit:
        query = urlencode({**request.args.to_dict(flat=False), **next_query}, doseq=True)
        response.headers["Link"] = f'<{request.path}?{query}>; rel="next"'
    return response


@api.get("/api/feed.xml")
@api.get("/api/watch/<watch_id>/feed.xml")
def feed(watch_id: str | None = None) -> Response:
    asked = Feed(watch_id, _feed_format(), _match_words(), server().db)
    etag = asked.fingerprint()
    if request.if_none_match.contains_weak(etag):
        response = Response(status=304)
    else:
        response = Response(_feed_text(asked, etag), mimetype=MEDIA_TYPES[asked.fmt])
    response.set_etag(etag)
    return response


@lru_cache(maxsize=32)
def _feed_text(asked: Feed, fingerprint: str) -> str:
    """Many readers send no ETag, and ask for the same feed all day."""
    return asked.text()


def _feed_format() -> FeedFormat:
    name = request.args.get("format") or "atom"
    for fmt in MEDIA_TYPES:
        if fmt == name.lower():
            return fmt
    raise UsageError(f"There is no format {name[:40]!r}; use one of {', '.join(MEDIA_TYPES)}.")


def _match_words() -> tuple[str, ...]:
    given = ",".join(request.args.getlist("match")).split(",")
    words = tuple(filter(None, map(str.strip, given)))
    if len(words) > MAX_WORDS:
        raise UsageError(f"match has too many words; give at most {MAX_WORDS}.")
    return words


@api.get("/api/openapi.json")
def openapi() -> Response:
    return json_response(openapi_document())


@api.get("/metrics")
def metrics() -> Response:
    return Response(metrics_text(server().db), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@api.get("/health")
def health() -> Response:
    """Anyone may ask, so it tells nothing of the watches."""
    try:
        watches.open_store_at(server().db)
    except WatcherError:
        abort(503, "The store cannot be opened; `watcher list` on the server says why.")
    return json_response({"status": "ok"})


def _number(name: str, default: int, least: int = 0) -> int:
    text = request.args.get(name) or str(default)
    if not re.fullmatch(r"[0-9]{1,19}", text) or not least <= int(text) <= MAX_INTEGER:
        raise UsageError(f"{name} cannot be {text[:40]!r}; give a whole number from {least} up.")
    return int(text)
