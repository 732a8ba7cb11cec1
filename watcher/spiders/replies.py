"""From Scrapy's responses and failures to items."""

from __future__ import annotations

import hashlib
from datetime import timedelta
from email.utils import parsedate_to_datetime

from scrapy.http import Response

from watcher import clock
from watcher.content.html.shell import is_html
from watcher.download.context import BUILT_FROM_KEY, RENDERED_FLAG, Refused
from watcher.download.failures import failure_of
from watcher.items import PageItem
from watcher.records import Capture, Cause, Failure, Fetch, FetchResult, Outcome, Source
from watcher.store.captures import NewCapture
from watcher.urls import has_ticket, is_signed

_PERMANENT = frozenset((301, 308))
_NOT_THE_PAGE = (202, 206)
"""A holding page, and a part of the page."""
_NOT_STORED = frozenset(("set-cookie", "set-cookie2"))


def validators(fetch: Fetch) -> dict[str, bytes]:
    if not (fetch.conditional and fetch.known) or fetch.was_rendered:
        return {}
    values = {"If-None-Match": fetch.known.etag, "If-Modified-Since": fetch.known.last_modified}
    return {name: value.encode("latin-1") for name, value in values.items() if value}


def item_from_failure(fetch: Fetch, error: BaseException) -> PageItem:
    if isinstance(error, Refused):
        return PageItem(fetch, FetchResult(error.outcome, error.url or fetch.url, error.failure))
    return PageItem(fetch, FetchResult(Outcome.FAILED, fetch.url, failure_of(error)))


def item_from_response(fetch: Fetch, response: Response, run: int) -> PageItem:
    status = response.status
    if status == 304 and validators(fetch) and not response.meta.get("redirect_times"):
        look = FetchResult(Outcome.READ, fetch.url, capture=fetch.known, not_modified=True)
    elif status in (404, 410):
        look = FetchResult(Outcome.GONE, fetch.url, Failure.of_status(status))
    elif not 200 <= status < 300 or status in _NOT_THE_PAGE:
        look = FetchResult(Outcome.FAILED, fetch.url, Failure.of_status(status))
    elif "download_stopped" in response.flags:
        failure = Failure(Cause.UNREADABLE, "is an image, video or archive")
        look = FetchResult(Outcome.DOWNLOAD, fetch.url, failure)
    else:
        item = _item_with_body(fetch, response, run)
        item.look.built_from = response.meta.get(BUILT_FROM_KEY, ())
        item.look.is_detour = _is_detour(response)
        return item
    return PageItem(fetch, look, status)


def _item_with_body(fetch: Fetch, response: Response, run: int) -> PageItem:
    capture = Capture(
        id=0,
        run=run,
        url=fetch.url if _is_handed_out(fetch, response) else response.url,
        fetched_at=clock.stamp(),
        body_hash=hashlib.sha256(response.body).hexdigest(),
        content_type=_header(response, "Content-Type") or "",
        etag=_header(response, "ETag"),
        last_modified=_trusted_last_modified(response),
        request=fetch.request,
        rendered=RENDERED_FLAG in response.flags,
    )
    if fetch.known and _essentials(fetch.known) == _essentials(capture):
        return PageItem(
            fetch, FetchResult(Outcome.READ, capture.url, capture=fetch.known), response.status
        )
    headers = [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in response.headers.items()
        if name.decode("latin-1").lower() not in _NOT_STORED
        for value in values
    ]
    fresh = NewCapture(capture, response.status, headers, response.body)
    return PageItem(
        fetch, FetchResult(Outcome.READ, capture.url, capture=capture), response.status, fresh
    )


def _is_detour(response: Response) -> bool:
    return not _PERMANENT.issuperset(response.meta.get("redirect_reasons", ()))


def _is_handed_out(fetch: Fetch, response: Response) -> bool:
    """Whether a link led to a file at an address that will not last. The link then names it."""
    if not response.meta.get("redirect_times"):
        return False
    is_ticketed = _is_detour(response) and has_ticket(response.url, fetch.url)
    source = Source(response.body, response.url, _header(response, "Content-Type") or "")
    return (is_ticketed or is_signed(response.url)) and not is_html(source)


def _essentials(capture: Capture) -> tuple[object, ...]:
    return (
        *(capture.url, capture.body_hash, capture.content_type),
        *(capture.etag, capture.last_modified, capture.rendered),
    )


def _header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode("latin-1") if value else None


def _trusted_last_modified(response: Response) -> str | None:
    """A page edited again within the second of its Last-Modified would get a false 304."""
    last_modified, date = _header(response, "Last-Modified"), _header(response, "Date")
    if not last_modified or not date:
        return last_modified
    try:
        age = parsedate_to_datetime(date) - parsedate_to_datetime(last_modified)
    except (TypeError, ValueError, OverflowError):
        return last_modified
    return last_modified if age >= timedelta(seconds=1) else None
