"""Whether a page's refresh is a redirect, or only one more link."""

import re
from urllib.parse import urlsplit

from watcher.content.html.refresh import BY_REFRESH, Refresh, refresh_of
from watcher.content.html.scripted_links import looks_like_action
from watcher.noise.walls import is_wall_address
from watcher.records import Capture, Fetch, Reply, Source
from watcher.run.run import Run
from watcher.store.captures import status_and_headers

_TIME_OUT = re.compile(r"time[_-]?d?[_-]?out|expired", re.I)


def follows_refresh(run: Run, fetch: Fetch | None, refresh: Refresh, is_quick: bool) -> bool:
    """A frame has no fetch. A quick refresh leaves no time to read the page."""
    if not is_quick and _ends_a_session(refresh.url):
        return False
    if fetch and fetch.for_target:
        if run.targets.are_all_in(fetch, refresh.page):
            return is_quick and refresh.is_stub()
        is_selected = any(each.selection.selector for each in run.targets.sharing[fetch.request])
        return is_quick or refresh.is_stub(at_any_delay=is_selected)
    if fetch is None or fetch.reference is None:
        return is_quick or refresh.is_stub()
    # A page that has been read with this refresh has not moved.
    before = _stored_refresh(run, fetch.reference) if is_quick else None
    return is_quick and not (before and before.delay == refresh.delay)


def refresh_link(reply: Reply) -> str | None:
    page = Source(reply.body, reply.url, reply.header("content-type") or "")
    refresh = refresh_of(page, reply.header("refresh"))
    return refresh.url if refresh and not _ends_a_session(refresh.url) else None


def replaces_stub(run: Run, fetch: Fetch, reply: Reply) -> bool:
    if not (fetch.for_target and fetch.known and BY_REFRESH in reply.redirects):
        return False
    before = _stored_refresh(run, fetch.known) if fetch.known.url != reply.url else None
    return bool(before and follows_refresh(run, fetch, before, False))


def _ends_a_session(url: str) -> bool:
    is_timed_out = _TIME_OUT.search(urlsplit(url)._replace(netloc="").geturl()) is not None
    return is_timed_out or is_wall_address(url) or looks_like_action(url)


def _stored_refresh(run: Run, capture: Capture) -> Refresh | None:
    run.writer.flush()
    _, headers = status_and_headers(run.store, capture.id)
    header = next((value for name, value in headers if name.lower() == "refresh"), None)
    page = Source(run.documents.body(capture), capture.url, capture.content_type)
    return refresh_of(page, header)
