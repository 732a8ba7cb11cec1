"""Which pages go to the browser."""

from __future__ import annotations

import hashlib

from watcher.content.html.shell import is_html, is_shell
from watcher.records import Fetch, Source
from watcher.run.state import RunState
from watcher.urls import route_of


def must_render(state: RunState, fetch: Fetch, served: Source) -> bool:
    mode = state.settings.render
    if mode == "never" or fetch.method != "GET":
        return False
    if mode == "always" or fetch.was_rendered or route_of(fetch.url):
        return is_html(served)
    if fetch.known and fetch.known.body_hash == hashlib.sha256(served.body).hexdigest():
        return False
    if not fetch.for_target:
        return is_shell(served)
    is_awaited = fetch.wait_for is not None and is_html(served)
    return (is_awaited or is_shell(served)) and not state.targets.are_all_in(fetch, served)
