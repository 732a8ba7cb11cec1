"""Digests: listing, adding, editing, sending and deleting them."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher import clock
from watcher.api import digests
from watcher.api.digests import Digest
from watcher.api.listing import brief_watches
from watcher.config.tags import tag_key
from watcher.errors import UsageError
from watcher.web.context import server
from watcher.web.pages.listing import tag_counts
from watcher.web.pages.receiver_forms import read_receiver
from watcher.web.pages.requests import go_to, show

pages = Blueprint("digests", __name__, url_prefix="/digests")

_SCHEDULES = {
    "1w": "Every week",
    "0 8 * * mon": "Every Monday at 08:00",
    "0 16 * * fri": "Every Friday at 16:00",
    "0 8 * * *": "Every day at 08:00",
    "0 8 1 * *": "On the first of each month at 08:00",
    "off": "Only when I ask",
}


@pages.app_template_global()
def server_zone() -> str | None:
    return clock.now().astimezone().tzname()


@pages.app_template_global()
def undelivered_digests() -> list[Digest]:
    return [digest for digest in digests.list_digests(db=server().db) if digest.problem]


@pages.get("")
def index(error: UsageError | None = None, **outcome: Any) -> Response:
    found = digests.list_digests(db=server().db)
    values = request.form if error else {"digest": "" if found else "weekly"}
    form = _form(values, request.form.getlist("tags"), error)
    return show("digests/index.html", digests=found, **form, **outcome)


def _form(values: Mapping[str, str], ticked: list[str], error: UsageError | None) -> dict[str, Any]:
    """A schedule or a tag that is not on offer is added, so that saving does not lose it."""
    schedule = values.get("schedule", digests.DEFAULT_SCHEDULE)
    tags = {tag_key(tag): tag for tag in (*tag_counts(brief_watches(db=server().db)), *ticked)}
    return {
        "values": values,
        "choices": _SCHEDULES | {schedule: _SCHEDULES.get(schedule, schedule)},
        "tags": {tag: tag in ticked for tag in tags.values()},
        "error": error,
    }


def _given() -> dict[str, Any]:
    return {
        "notify": [read_receiver(request.form)],
        "tags": request.form.getlist("tags"),
        "schedule": request.form.get("schedule", digests.DEFAULT_SCHEDULE),
    }


@pages.post("")
def add() -> Response:
    name = request.form.get("digest", "").strip()
    try:
        digests.create_digest(name, _given(), grant=server().trust_for_digest, db=server().db)
    except UsageError as error:
        return index(error)
    return go_to(".index", done="saved")


@pages.route("/<name>", methods=["GET", "POST"])
def edit(name: str) -> Response:
    digest = digests.get_digest(name, db=server().db)
    if request.method != "POST":
        values = digest.notify | {"schedule": digest.schedule or "off"}
        form = _form(values, digest.tags, None)
        return show("digests/edit.html", digest=digest, **form)
    try:
        digests.edit_digest(name, _given(), grant=server().trust_for_digest, db=server().db)
    except UsageError as error:
        form = _form(request.form, request.form.getlist("tags"), error)
        return show("digests/edit.html", digest=digest, **form)
    return go_to(".index", done="saved")


@pages.post("/<name>/send")
def send(name: str) -> Response:
    is_trial = "test" in request.form
    result = (digests.send_digest_trial if is_trial else digests.send_digest)(name, db=server().db)
    return index(result=result, is_trial=is_trial)


@pages.route("/<name>/delete", methods=["GET", "POST"])
def delete(name: str) -> Response:
    if request.method != "POST":
        return show("digests/delete.html", digest=digests.get_digest(name, db=server().db))
    digests.delete_digest(name, db=server().db)
    return go_to(".index", done="removed")
