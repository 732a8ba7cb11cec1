"""A watch's targets, with a preview of what a selector matches."""

from functools import partial
from typing import Any

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from watcher.api.picking import ValuePicker
from watcher.api.previews import preview_target
from watcher.api.targets import target_values
from watcher.content.selectors.selection import is_selector
from watcher.errors import NotFoundError, UnreadableError, UsageError, WatcherError
from watcher.records import Watch
from watcher.web.context import server
from watcher.web.pages.display import site_address
from watcher.web.pages.field_errors import located
from watcher.web.pages.forms import (
    STEPS_HINT,
    WHEN,
    Draft,
    Field,
    submitted,
    submitted_as_new,
    texts,
    unedited,
)
from watcher.web.pages.requests import go_to, show

pages = Blueprint("targets", __name__, url_prefix="/watch/<watch_id>")

_TYPES = (
    *(("", "Work it out"), ("css", "CSS"), ("xpath", "XPath"), ("jsonpath", "JSONPath")),
    *(("regex", "Regular expression"), ("wholeBody", "The whole page")),
)
_EXTRACTS = (("", "Text"), ("html", "HTML"), ("image", "Its look, as an image"))
_METHODS = (("", "GET"), ("POST", "POST"), ("PUT", "PUT"), ("PATCH", "PATCH"))

MAIN_FIELDS = (
    Field("label", "Name", placeholder="Tuition fee"),
    Field("url", "Page", placeholder="https://example.edu/fees"),
    Field("selector", "Value or selector", "Such as £49.99, or CSS, XPath or JSONPath.", "code"),
    WHEN,
)
MORE_FIELDS = (
    Field("selector_type", "Kind of selector", kind="choice", choices=_TYPES),
    Field("extract_as", "Compare", kind="choice", choices=_EXTRACTS),
    Field("method", "Method", kind="choice", choices=_METHODS),
    Field("wait_for", "Wait for", "A CSS selector that a rendered page must show.", "code"),
    Field("steps", "Steps", STEPS_HINT, "steps"),
    Field("headers", "Headers", "Name: value, one a line. (hidden) keeps a secret.", "headers"),
    Field("body", "Request body", kind="long"),
)
_FIELDS = MAIN_FIELDS + MORE_FIELDS


class _TargetGoneError(NotFoundError):
    """The target was removed, or can no longer be told from the others."""


@pages.get("/targets")
def index(watch_id: str) -> Response:
    values = target_values(watch_id, db=server().db)
    return show("watch/targets.html", watch=server().get_watch(watch_id), targets=values)


@pages.route("/target", methods=["GET", "POST"])
def form(watch_id: str) -> Response:
    """For the target named by `?id=`, or for a new one."""
    watch = server().get_watch(watch_id)
    target_id = request.args.get("id")
    page = {"watch": watch, "target_id": target_id, "main": MAIN_FIELDS, "more": MORE_FIELDS}
    if request.method != "POST":
        return show("target.html", draft=unedited(_FIELDS, _saved(watch)), **page)
    try:
        if "preview" in request.form:
            draft = submitted(_FIELDS, _saved(watch))
            return show("target.html", draft=draft, **page, **_preview(watch))
        if _typed_value(watch):
            return redirect(url_for("picker.for_target", watch_id=watch_id, id=target_id), 307)
        needs = {"render": "always"} if request.form.get("render") else {}
        server().edit_watch(
            watch_id, lambda: {"targets": _edited(server().get_watch(watch_id))[0], **needs}
        )
    except _TargetGoneError:
        return _offer_as_new(watch, page)
    except UsageError as error:
        watch = server().get_watch(watch_id)
        draft = _draft(watch)
        return draft.refused("target.html", located(draft, error, partial(_check, watch)), **page)
    return go_to(".index", watch_id=watch_id, done="saved")


def _offer_as_new(watch: Watch, page: dict[str, Any]) -> Response:
    return show(
        "target.html",
        409,
        draft=submitted_as_new(_FIELDS, texts(_FIELDS, _new_target(watch))),
        error="Nothing was saved, because another edit removed or replaced this target. "
        "What you typed is below; save again to add it as a new target.",
        **page | {"target_id": None},
    )


@pages.route("/target/remove", methods=["GET", "POST"])
def remove(watch_id: str) -> Response:
    watch = server().get_watch(watch_id)
    if not request.args.get("id"):
        raise NotFoundError("No target is named; choose one in the list of targets.")
    targets, position = _targets(watch)
    is_all, is_post = len(targets) == 1 and not watch.url, request.method == "POST"
    if is_all or not is_post:
        name = target_values(watch_id, db=server().db)[position].label
        status = 409 if is_post else 200
        return show("remove_target.html", status, watch=watch, name=name, is_all=is_all)

    def without_it() -> dict[str, Any]:
        targets, position = _targets(server().get_watch(watch_id))
        del targets[position]
        return {"targets": targets}

    server().edit_watch(watch_id, without_it)
    return go_to(".index", watch_id=watch_id, done="removed")


@pages.post("/target/preview")
def preview(watch_id: str) -> Response:
    return show("parts/preview.html", **_preview(server().get_watch(watch_id)))


def _new_target(watch: Watch) -> dict[str, Any]:
    return {"url": site_address(watch)}


def _targets(watch: Watch) -> tuple[list[dict[str, Any]], int]:
    """The watch's targets, and the place of the one that the request is about."""
    targets = list(watch.settings.get("targets", ()))
    if not (target_id := request.args.get("id")):
        return [*targets, _new_target(watch)], len(targets)
    ids = [value.id for value in target_values(watch.id, db=server().db)]
    if target_id in ids:
        return targets, ids.index(target_id)
    # Another edit of its selector has given it a new id, but left its name and its page.
    shown = submitted(_FIELDS, texts(_FIELDS, {})).shown
    same_name = [
        position
        for position, target in enumerate(targets)
        if (target.get("label"), target["url"]) == (shown["label"], shown["url"])
    ]
    if len(same_name) != 1:
        raise _TargetGoneError("The watch has no such target now; open its list of targets again.")
    return targets, same_name[0]


def _saved(watch: Watch) -> dict[str, str]:
    targets, position = _targets(watch)
    return texts(_FIELDS, targets[position])


def _draft(watch: Watch) -> Draft:
    saved = _saved(watch)
    if request.args.get("id"):
        return submitted(_FIELDS, saved).merged(saved)
    return submitted_as_new(_FIELDS, saved)


def _edited(watch: Watch, draft: Draft | None = None) -> tuple[list[dict[str, Any]], int]:
    targets, position = _targets(watch)
    edited = targets[position] | (draft or _draft(watch)).edits()
    targets[position] = {name: value for name, value in edited.items() if value is not None}
    return targets, position


def _check(watch: Watch, draft: Draft) -> None:
    server().check_edit(watch.id, {"targets": _edited(watch, draft)[0]})


def _typed_value(watch: Watch) -> str | None:
    """What was typed as the selector, if it is rather a value as the page shows it."""
    targets, position = _edited(watch)
    typed: str = targets[position].get("selector", "").strip()
    kind = targets[position].get("selector_type")
    # The kind may be left from the selector that this text replaces.
    is_new = typed != _saved(watch)["selector"] and kind == (_saved(watch)["selector_type"] or None)
    is_value = not is_selector(typed) and (not kind or (is_new and kind != "regex"))
    return typed if is_value and typed and "picked" not in request.form else None


def target_picker(watch: Watch) -> ValuePicker:
    """For the page of the target in the request's form."""
    targets, position = _edited(watch)
    targets[position] |= dict.fromkeys(("selector", "selector_type", "mode", "extract_as"))
    settings, trust = server().check_edit(watch.id, {"targets": targets})
    return ValuePicker(settings, trust, position, server().db)


def _preview(watch: Watch) -> dict[str, Any]:
    try:
        if typed := _typed_value(watch):
            return {"places": target_picker(watch).by_text(typed, may_render=False)}
        targets, position = _edited(watch)
        settings, trust = server().check_edit(watch.id, {"targets": targets})
        matched = preview_target(settings, trust, position, db=server().db)
    except UnreadableError as error:
        return {"problem": f"The page cannot be read that way: {error}."}
    except WatcherError as error:
        return {"problem": str(error)}
    return {"matched": matched}
