"""A watch's targets, with a preview of what a selector matches."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.selector_preview import preview_target
from watcher.api.targets import target_values
from watcher.errors import NotFoundError, UnreadableError, UsageError, WatcherError
from watcher.model import Watch
from watcher.web.context import server
from watcher.web.pages.fields import Field, edits, texts
from watcher.web.pages.requests import edit, go_to, show, the_watch

pages = Blueprint("targets", __name__, url_prefix="/watch/<watch_id>")

_TYPES = (
    *(("", "Work it out"), ("css", "CSS"), ("xpath", "XPath"), ("jsonpath", "JSONPath")),
    *(("regex", "Regular expression"), ("wholeBody", "The whole page")),
)
_METHODS = (("", "GET"), ("POST", "POST"), ("PUT", "PUT"), ("PATCH", "PATCH"))

MAIN_FIELDS = (
    Field("label", "Name", placeholder="Tuition fee"),
    Field("url", "Page", placeholder="https://example.edu/fees"),
    Field("selector", "Selector", "CSS, XPath, JSONPath or a regular expression.", "code"),
)
MORE_FIELDS = (
    Field("selector_type", "Kind of selector", kind="choice", choices=_TYPES),
    Field("extract_as", "Compare", kind="choice", choices=(("", "Text"), ("html", "HTML"))),
    Field("method", "Method", kind="choice", choices=_METHODS),
    Field("wait_for", "Wait for", "A CSS selector that a rendered page must show.", "code"),
    Field("headers", "Headers", "Name: value, one a line. (hidden) keeps a secret.", "headers"),
    Field("body", "Request body", kind="long"),
)
_FIELDS = MAIN_FIELDS + MORE_FIELDS


@pages.get("/targets")
def index(watch_id: str) -> Response:
    values = target_values(watch_id, db=server().db)
    return show("watch/targets.html", watch=the_watch(watch_id), targets=values)


@pages.route("/target", methods=["GET", "POST"])
def form(watch_id: str) -> Response:
    """For the target named by `?id=`, or for a new one."""
    watch = the_watch(watch_id)
    targets, position = _targets(watch)
    values, outcome = texts(_FIELDS, targets[position]), {}
    if request.method == "POST":
        values |= request.form.to_dict()
        if "preview" in request.form:
            outcome = _preview(watch)
        else:
            try:
                edit(watch_id, {"targets": _submitted(watch)[0]})
                return go_to(".index", watch_id=watch_id, done="saved")
            except UsageError as error:
                outcome = {"error": str(error)}
    return show(
        "target.html", watch=watch, main=MAIN_FIELDS, more=MORE_FIELDS, values=values, **outcome
    )


@pages.post("/target/remove")
def remove(watch_id: str) -> Response:
    targets, position = _targets(the_watch(watch_id))
    del targets[position]
    edit(watch_id, {"targets": targets})
    return go_to(".index", watch_id=watch_id, done="removed")


@pages.post("/target/preview")
def preview(watch_id: str) -> Response:
    return show("parts/preview.html", **_preview(the_watch(watch_id)))


def _targets(watch: Watch) -> tuple[list[dict[str, Any]], int]:
    """The watch's targets, and the place of the one that the request is about."""
    targets = list(watch.settings.get("targets", ()))
    if not (target_id := request.args.get("id")):
        return [*targets, {"url": watch.url or targets[0]["url"]}], len(targets)
    ids = [value.id for value in target_values(watch.id, db=server().db)]
    if target_id not in ids:
        raise NotFoundError("The watch has no such target now; open its list of targets again.")
    return targets, ids.index(target_id)


def _submitted(watch: Watch) -> tuple[list[dict[str, Any]], int]:
    targets, position = _targets(watch)
    target = targets[position]
    edited = target | edits(_FIELDS, texts(_FIELDS, target), request.form)
    targets[position] = {name: value for name, value in edited.items() if value is not None}
    return targets, position


def _preview(watch: Watch) -> dict[str, Any]:
    try:
        matched = preview_target(
            watch.id, *_submitted(watch), allow_private=server().allow_private, db=server().db
        )
    except UnreadableError as error:
        return {"problem": f"The page cannot be read that way: {error}."}
    except WatcherError as error:
        return {"problem": str(error)}
    return {"matched": matched}
