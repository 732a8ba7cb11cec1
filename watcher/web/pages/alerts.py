"""Where a watch's changes go: its receivers and its feeds."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.notifications import receiver_names, send_trial
from watcher.api.watches import fetch_settings
from watcher.config.credentials import HIDDEN
from watcher.config.parse import parse_settings
from watcher.config.receivers import scheme_of
from watcher.config.secrets import shown_receiver
from watcher.errors import NotFoundError, SettingError, UsageError
from watcher.records import ChangeKind
from watcher.report.text import dropped_note
from watcher.web.context import server
from watcher.web.feed_urls import feed_url
from watcher.web.pages.field_errors import located
from watcher.web.pages.forms import WHEN, Draft, Field, submitted, submitted_as_new, texts, unedited
from watcher.web.pages.receiver_forms import SERVICES, chosen_service, read_receiver
from watcher.web.pages.requests import go_to, number, show

pages = Blueprint("alerts", __name__, url_prefix="/watch/<watch_id>/alerts")
pages.record_once(lambda setup: setup.app.jinja_env.globals.update(receiver_services=SERVICES))

_FEEDS = {"Atom": "atom", "RSS": "rss", "JSON Feed": "jsonfeed"}
_FIELDS = (
    Field("url", "Send to"),
    Field("name", "Name in the list"),
    Field("match", "Only when it mentions", kind="words", placeholder="exam, timetable"),
    WHEN,
    Field("kinds", "Only these kinds", kind="ticks"),
    Field("url_patterns", "Only addresses that match", kind="lines"),
    Field("secret", "Signing secret"),
)
_FILTERS = ("match", "when", "kinds", "url_patterns")
_ANY_ADDRESS = "https://example.edu/"
_BLANK = texts(_FIELDS, {})
_FORM = {"kinds": list(ChangeKind), "filters": {field.name: field for field in _FIELDS}}


class _ReceiverGoneError(UsageError):
    """The receiver that a form was about is no longer there."""


@pages.get("")
def index(watch_id: str, values: Mapping[str, str] = _BLANK, **outcome: Any) -> Response:
    return show(
        "watch/alerts.html",
        watch=server().get_watch(watch_id),
        receivers=_receivers(watch_id),
        names=receiver_names(watch_id, db=server().db),
        values=values,
        dropped=dropped_note(watch_id, number("dropped") or 0),
        feeds={name: feed_url(watch_id, fmt) for name, fmt in _FEEDS.items()},
        **_FORM,
        **outcome,
    )


def _receivers(watch_id: str) -> list[Any]:
    """Each is an address, or a table that has one."""
    return list(server().get_watch(watch_id).settings.get("notify", ()))


def _table(receiver: Any) -> dict[str, Any]:
    return {"url": receiver} if isinstance(receiver, str) else dict(receiver)


def _stored(watch_id: str) -> list[dict[str, Any]]:
    """With their secrets."""
    return list(map(_table, fetch_settings(watch_id, db=server().db).get("notify", ())))


def _edited(
    receiver: Mapping[str, Any], draft: Draft, others: list[dict[str, Any]]
) -> dict[str, Any]:
    service = chosen_service(request.form)
    table = {**receiver, **draft.edits()}
    if service is not SERVICES["other"] or not table.get("url"):
        table |= {"secret": None} | read_receiver(request.form)
    table = {name: value for name, value in table.items() if value}
    if table.get("secret") == HIDDEN and table["url"] != receiver.get("url"):
        raise SettingError(
            "For a new address, type the signing secret again, or clear it.", "secret"
        )
    if table.get("secret") and scheme_of(table["url"]) not in ("", "http", "https"):
        raise SettingError("Only a webhook is signed; clear this field.", "secret")
    for other in others:
        is_same = table["url"].strip() in (other["url"], shown_receiver(other["url"]))
        if is_same and _filters(table) == _filters(other):
            raise SettingError("This receiver is in the list already.", service.fields[0].name)
    return table


def _filters(receiver: Mapping[str, Any]) -> list[set[object]]:
    entry = {key: receiver.get(key) for key in _FILTERS} | {"url": _ANY_ADDRESS}
    (parsed,) = parse_settings({"notify": [entry]}).notify
    return [set(getattr(parsed, key)) for key in _FILTERS]


def _marked(watch_id: str, draft: Draft, error: UsageError) -> UsageError:
    """Name the field with the error. If no filter caused it, the address did."""
    filters = replace(draft, fields=[field for field in _FIELDS if field.name in _FILTERS])
    entry = {"url": _ANY_ADDRESS}
    base = parse_settings({"when": server().get_watch(watch_id).settings.get("when")})
    error = located(filters, error, lambda x: parse_settings({"notify": [entry | x.edits()]}, base))
    if isinstance(error, SettingError):
        return error
    message = re.sub(r"^(An entry|Entry \d+) of notify|^A webhook in notify", "This", str(error))
    return SettingError(message, chosen_service(request.form).fields[0].name)


def _save(watch_id: str, edited: Callable[[list[Any]], list[Any]], done: str) -> Response:
    dropped = (
        server()
        .edit_watch(watch_id, lambda: {"notify": edited(_receivers(watch_id))})
        .dropped_messages
    )
    return go_to(".index", watch_id=watch_id, done=done, dropped=dropped or None)


@pages.post("")
def add(watch_id: str) -> Response:
    draft = submitted_as_new(_FIELDS, _BLANK)
    try:
        return _save(watch_id, lambda old: [*old, _edited({}, draft, _stored(watch_id))], "saved")
    except UsageError as error:
        values = {**request.form, **draft.values}
        return index(watch_id, values=values, error=_marked(watch_id, draft, error))


@pages.route("/<number:position>", methods=["GET", "POST"])
def change(watch_id: str, position: int) -> Response:
    page = {"watch": server().get_watch(watch_id), "position": position, **_FORM}
    if request.method != "POST":
        for receiver in _receivers(watch_id)[position : position + 1]:
            draft = unedited(_FIELDS, texts(_FIELDS, _table(receiver)))
            return show("watch/receiver.html", draft=draft, **page)
        raise NotFoundError("There is no such receiver; choose one on the Alerts tab.")

    def with_the_edit(receivers: list[Any]) -> list[Any]:
        place, draft = _find(receivers, position)
        others = [each for n, each in enumerate(_stored(watch_id)) if n != place]
        receivers[place] = _edited(_table(receivers[place]), draft, others)
        return receivers

    try:
        return _save(watch_id, with_the_edit, "saved")
    except _ReceiverGoneError as error:
        values = submitted(_FIELDS, _BLANK).values
        typed = {name: "" if HIDDEN in text else text for name, text in values.items()}
        draft = Draft(_FIELDS, _BLANK, {**request.form, **typed})
        page["position"] = None
        return show("watch/receiver.html", 409, draft=draft, error=str(error), **page)
    except UsageError as error:
        _, draft = _find(_receivers(watch_id), position)
        draft = replace(draft, values={**request.form, **draft.values})
        return draft.refused("watch/receiver.html", _marked(watch_id, draft, error), **page)


def _find(receivers: list[Any], position: int) -> tuple[int, Draft]:
    """Where the form's receiver is now, and the form's edits of it. Two may share an address."""
    draft = submitted(_FIELDS, _BLANK)
    saved = [texts(_FIELDS, _table(each)) for each in receivers]
    alike = [place for place, each in enumerate(saved) if each["url"] == draft.shown["url"]]
    if not alike:
        raise _ReceiverGoneError(
            "Nothing was saved, because another edit removed or replaced this receiver. "
            "What you typed is below; give its address and save to add it as a new one."
        )
    place = max(alike, key=lambda place: (saved[place] == draft.shown, place == position))
    return place, draft.merged(saved[place])


@pages.post("/<number:position>/remove")
def remove(watch_id: str, position: int) -> Response:
    def without_it(receivers: list[Any]) -> list[Any]:
        addresses = [_table(each)["url"] for each in receivers]
        if addresses[position : position + 1] != [request.form.get("shown")]:
            raise _ReceiverGoneError("The list has changed meanwhile; choose again.")
        return receivers[:position] + receivers[position + 1 :]

    try:
        return _save(watch_id, without_it, "removed")
    except _ReceiverGoneError as error:
        return index(watch_id, error=str(error))


@pages.post("/test")
def test(watch_id: str) -> Response:
    shown = (_table(each)["url"] for each in _receivers(watch_id))
    names = dict(zip(shown, receiver_names(watch_id, db=server().db), strict=False))
    results = send_trial(watch_id, db=server().db)
    return index(watch_id, deliveries=[(names.get(r.receiver, r.receiver), r) for r in results])
