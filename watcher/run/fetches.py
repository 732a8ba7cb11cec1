"""How a page is fetched: with validators or without, and as served or by the browser."""

import hashlib
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from watcher.content.html.shell import is_html, is_shell
from watcher.records import Fetch, FetchResult, Page, Reply, Source
from watcher.urls import route_of

if TYPE_CHECKING:
    from watcher.run.run import Run

RUNS_BETWEEN_FULL_FETCHES = 10


def may_send_validators(page: Page, run: int) -> bool:
    """Some servers answer 304 to anything, so a tenth of the pages go without in each run."""
    return not _is_its_turn(page, run) and run - page.state.full_run < RUNS_BETWEEN_FULL_FETCHES


def trusted_last_modified(reply: Reply) -> str | None:
    """A page edited again within the second of its Last-Modified would get a false 304."""
    last_modified, date = reply.header("last-modified"), reply.header("date")
    if not last_modified or not date:
        return last_modified
    try:
        age = parsedate_to_datetime(date) - parsedate_to_datetime(last_modified)
    except (TypeError, ValueError, OverflowError):
        return last_modified
    return last_modified if age >= timedelta(seconds=1) else None


def needs_scan(page: Page, result: FetchResult, run: int) -> bool:
    """A new container mostly comes with new text. The rest are found when the page has its turn."""
    return result.read[1].content_hash != page.state.content_hash or _is_its_turn(page, run)


def _is_its_turn(page: Page, run: int) -> bool:
    return ((page.id or 0) + run) % RUNS_BETWEEN_FULL_FETCHES == 0


def must_render(run: "Run", fetch: Fetch, served: Source) -> bool:
    mode = run.settings.render
    if mode == "never" or fetch.method != "GET":
        return False
    if mode == "always" or fetch.was_rendered or fetch.has_steps or route_of(fetch.url):
        return is_html(served)
    if fetch.known and fetch.known.body_hash == hashlib.sha256(served.body).hexdigest():
        return False
    if not fetch.for_target:
        return is_shell(served)
    is_awaited = fetch.wait_for is not None and is_html(served)
    return (is_awaited or is_shell(served)) and not run.targets.are_all_in(fetch, served)
