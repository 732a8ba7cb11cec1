"""The feed of one watch, or of all."""

from __future__ import annotations

from functools import lru_cache

from flask import Response, request

from watcher.api.feeds import Feed
from watcher.errors import UsageError
from watcher.report.feeds import FeedFormat
from watcher.web.context import server

MEDIA_TYPES: dict[FeedFormat, str] = {
    "atom": "application/atom+xml",
    "rss": "application/rss+xml",
    "jsonfeed": "application/feed+json",
}
MAX_WORDS = 20


def feed(watch_id: str | None = None) -> Response:
    asked = Feed(watch_id, _format(), _words(), server().db)
    etag = asked.fingerprint()
    if request.if_none_match.contains_weak(etag):
        response = Response(status=304)
    else:
        response = Response(_text(asked, etag), mimetype=MEDIA_TYPES[asked.fmt])
    response.set_etag(etag)
    return response


@lru_cache(maxsize=32)
def _text(asked: Feed, fingerprint: str) -> str:
    """Many readers send no ETag, and ask for the same feed all day."""
    return asked.text()


def _format() -> FeedFormat:
    name = request.args.get("format") or "atom"
    for fmt in MEDIA_TYPES:
        if fmt == name.lower():
            return fmt
    raise UsageError(f"There is no format {name[:40]!r}; use one of {', '.join(MEDIA_TYPES)}.")


def _words() -> tuple[str, ...]:
    given = ",".join(request.args.getlist("match")).split(",")
    words = tuple(filter(None, map(str.strip, given)))
    if len(words) > MAX_WORDS:
        raise UsageError(f"match has too many words; give at most {MAX_WORDS}.")
    return words
