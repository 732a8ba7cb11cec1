"""Where a watch's changes go: its receivers and its feeds."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.notifications import send_trial
from watcher.config.secrets import HIDDEN
from watcher.errors import NotFoundError, UsageError
from watcher.model import ChangeKind
from watcher.report.text import dropped_note
from watcher.web.context import server
from watcher.web.pages.requests import edit, go_to, lines, number, show, the_watch
from watcher.web.security import feed_url

pages = Blueprint("alerts", __name__, url_prefix="/watch/<watch_id>/alerts")

_FEEDS = {"Atom": "atom", "RSS": "rss", "JSON Feed": "jsonfeed"}
_STALE = "The list has changed meanwhile; choose again."


@pages.get("")
def index(watch_id: str, **outcome: Any) -> Response:
    return show(
        "watch/alerts.html",
        watch=the_watch(watch_id),
        receivers=_receivers(watch_id),
        kinds=list(ChangeKind),
        values=_typed() | {"secret": ""} if request.endpoint == "alerts.add" else _texts({}),
        dropped=dropped_note(watch_id, number("dropped") or 0),
        feeds={name: feed_url(watch_id, fmt) for name, fmt in _FEEDS.items()},
        **outcome,
    )


def _receivers(watch_id: str) -> list[Any]:
    """Each is an address, or a table that has one."""
    return list(the_watch(watch_id).settings.get("notify", ()))


def _texts(receiver: Mapping[str, Any]) -> dict[str, Any]:
    """A receiver as its form shows it."""
    return {
        "url": receiver.get("url", ""),
        "kinds": [kind for kind in ChangeKind if kind in receiver.get("kinds", ())],
        "match": ", ".join(receiver.get("match", ())),
        "url_patterns": "\n".join(receiver.get("url_patterns", ())),
        "secret": receiver.get("secret", ""),
    }


def _typed() -> dict[str, Any]:
    texts = {name: request.form.get(name, "").replace("\r\n", "\n") for name in _texts({})}
    return texts | {"kinds": request.form.getlist("kinds")}


def _edited(receiver: Mapping[str, Any]) -> dict[str, Any]:
    """A field that was left alone keeps its value, which the form may be unable to spell."""
    typed, shown = _typed(), _texts(receiver)
    values = typed | {
        "match": [word.strip() for word in lines(typed["match"].replace(",", "\n"))],
        "url_patterns": lines(typed["url_patterns"]),
    }
    table = {**receiver, **{name: values[name] for name in typed if typed[name] != shown[name]}}
    return {name: value for name, value in table.items() if value}


def _save(watch_id: str, receivers: list[Any], done: str) -> Response:
    dropped = edit(watch_id, {"notify": receivers}).dropped_messages
    return go_to(".index", watch_id=watch_id, done=done, dropped=dropped or None)


@pages.post("")
def add(watch_id: str) -> Response:
    try:
        return _save(watch_id, [*_receivers(watch_id), _edited({})], "saved")
    except UsageError as error:
        return index(watch_id, error=str(error))


@pages.route("/<number:position>", methods=["GET", "POST"])
def change(watch_id: str, position: int) -> Response:
    receivers = _receivers(watch_id)
    entry = receivers[position] if position < len(receivers) else None
    before = json.dumps(entry)
    if request.method == "POST" and request.form.get("before") != before:
        return index(watch_id, error=_STALE)
    if entry is None:
        raise NotFoundError("There is no such receiver; choose one on the Alerts tab.")
    receiver = {"url": entry} if isinstance(entry, str) else entry
    page = {"watch": the_watch(watch_id), "kinds": list(ChangeKind), "before": before}
    if request.method != "POST":
        return show("watch/receiver.html", values=_texts(receiver), **page)
    receivers[position] = edited = _edited(receiver)
    try:
        if edited.get("secret") == HIDDEN and edited.get("url") != receiver["url"]:
            raise UsageError("For a new address, type the signing secret again or clear it.")
        return _save(watch_id, receivers, "saved")
    except UsageError as error:
        return show("watch/receiver.html", values=_typed(), error=str(error), **page)


@pages.post("/<number:position>/remove")
def remove(watch_id: str, position: int) -> Response:
    receivers = _receivers(watch_id)
    addresses = [each if isinstance(each, str) else each["url"] for each in receivers]
    if addresses[position : position + 1] != [request.form.get("shown")]:
        return index(watch_id, error=_STALE)
    del receivers[position]
    return _save(watch_id, receivers, "removed")


@pages.post("/test")
def test(watch_id: str) -> Response:
    return index(watch_id, deliveries=send_trial(watch_id, db=server().db))
