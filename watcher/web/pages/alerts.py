"""Where a watch's changes go: its receivers and its feeds."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.notifications import send_trial
from watcher.errors import UsageError
from watcher.model import ChangeKind
from watcher.web.context import server
from watcher.web.pages.requests import edit, go_to, lines, show, the_watch
from watcher.web.security import feed_url

pages = Blueprint("alerts", __name__, url_prefix="/watch/<watch_id>/alerts")

_FEEDS = {"Atom": "atom", "RSS": "rss", "JSON Feed": "jsonfeed"}


@pages.get("")
def index(watch_id: str, **outcome: Any) -> Response:
    return show(
        "watch/alerts.html",
        watch=the_watch(watch_id),
        receivers=_receivers(watch_id),
        kinds=list(ChangeKind),
        feeds={name: feed_url(watch_id, fmt) for name, fmt in _FEEDS.items()},
        **outcome,
    )


def _receivers(watch_id: str) -> list[Any]:
    """Each is an address, or a table that has one."""
    return list(the_watch(watch_id).settings.get("notify", ()))


@pages.post("")
def add(watch_id: str) -> Response:
    form = request.form
    narrowed = {
        "kinds": form.getlist("kinds"),
        "match": lines(form.get("match", "").replace(",", "\n")),
        "url_patterns": lines(form.get("url_patterns", "")),
        "secret": form.get("secret"),
    }
    receiver = {"url": form.get("url"), **{name: v for name, v in narrowed.items() if v}}
    try:
        edit(watch_id, {"notify": [*_receivers(watch_id), receiver]})
    except UsageError as error:
        return index(watch_id, error=str(error))
    return go_to(".index", watch_id=watch_id, done="saved")


@pages.post("/<number:position>/remove")
def remove(watch_id: str, position: int) -> Response:
    receivers = _receivers(watch_id)
    addresses = [each if isinstance(each, str) else each["url"] for each in receivers]
    if addresses[position : position + 1] != [request.form.get("shown")]:
        return index(watch_id, error="The list has changed meanwhile; choose again.")
    del receivers[position]
    edit(watch_id, {"notify": receivers})
    return go_to(".index", watch_id=watch_id, done="removed")


@pages.post("/test")
def test(watch_id: str) -> Response:
    return index(watch_id, deliveries=send_trial(watch_id, db=server().db))
