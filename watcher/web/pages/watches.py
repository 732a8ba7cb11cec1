"""The list of watches, and making, running, pausing and deleting one."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from watcher.api import logins
from watcher.errors import AlreadyRunningError, UsageError
from watcher.web.context import server
from watcher.web.pages import selection
from watcher.web.pages.listing import show_list
from watcher.web.pages.requests import go_to, show
from watcher.web.sign_in import local_path

pages = Blueprint("watches", __name__)
pages.add_url_rule("/watches", "act_on_selection", selection.act, methods=["POST"])


@pages.get("/")
def home() -> Response:
    return go_to(".index")


@pages.get("/watch")
def index() -> Response:
    return show_list()


@pages.post("/watch")
def create() -> Response:
    if request.form.get("selector", "").strip() and "picked" not in request.form:
        # The person sees what it finds before it is saved.
        return redirect(url_for("picker.for_new_watch"), 307)
    try:
        watch = server().create_watch(_new_settings())
    except UsageError as error:
        return show_list(str(error))
    if watch.next_run and not watch.last_run and server().has_scheduler:
        # It is due at once, and this way the next page shows its progress.
        _start(watch.id)
    return go_to("changes.of_watch" if watch.url else "targets.index", watch_id=watch.id)


def _new_settings() -> dict[str, Any]:
    form = request.form
    url, selector = form.get("url", "").strip(), form.get("selector", "").strip()
    if not url:
        raise UsageError("There is no address; paste one like https://example.edu/.")
    settings: dict[str, Any] = {"id": form.get("id"), "schedule": form.get("schedule")}
    settings["tags"] = form.get("tags")
    if selector:
        target = {name: form.get(name) for name in ("selector_type", "label", "wait_for")}
        targets = [{"url": url, "selector": selector, **target}]
        return settings | {"targets": targets, "render": form.get("render")}
    if form.get("reach") == "page":
        settings |= {"max_depth": 0, "crawl_mode": "links"}
    return settings | {"url": url}


@pages.post("/watch/<watch_id>/run")
def run(watch_id: str) -> Response:
    _start(watch_id)
    return _back(watch_id)


@pages.post("/watch/<watch_id>/retry-login")
def retry_login(watch_id: str) -> Response:
    logins.retry_login(watch_id, db=server().db)
    return run(watch_id)


def _start(watch_id: str) -> None:
    with suppress(AlreadyRunningError):
        server().runner.start(watch_id)


@pages.post("/watch/<watch_id>/cancel")
def cancel(watch_id: str) -> Response:
    if live := server().runner.get(watch_id):
        live.cancel()
    return _back(watch_id)


@pages.post("/watch/<watch_id>/pause")
def pause(watch_id: str) -> Response:
    server().edit_watch(watch_id, {"paused": request.form.get("paused")})
    return _back(watch_id)


def _back(watch_id: str) -> Response:
    """To the view that the button was on."""
    own = url_for("changes.of_watch", watch_id=watch_id)
    back = local_path(request.form.get("back", own))
    is_list = back.partition("?")[0] == url_for(".index") and back == request.form.get("back")
    return redirect(f"{back}#watch-{watch_id}" if is_list else back, 303)


@pages.route("/watch/<watch_id>/delete", methods=["GET", "POST"])
def delete(watch_id: str) -> Response:
    if request.method != "POST":
        return show("delete.html", watch=server().get_watch(watch_id))
    server().delete_watches([watch_id])
    return go_to(".index", done="deleted")
