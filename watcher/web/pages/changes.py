"""What changed: in one watch, in all, and one change in full."""

from __future__ import annotations

from flask import Blueprint
from werkzeug.wrappers import Response

from watcher.api.browsing import Screenful, activity, get_change, newest_changes
from watcher.records import Change, ChangeKind
from watcher.web.context import server
from watcher.web.pages.chart import DAYS
from watcher.web.pages.requests import choice, number, show, the_watch
from watcher.web.security import feed_url

pages = Blueprint("changes", __name__)

CHANGES_A_PAGE = 25


@pages.get("/changes")
def of_all() -> Response:
    return show("changes.html", changes=_asked_for(None), feed=feed_url(None))


@pages.get("/watch/<watch_id>")
def of_watch(watch_id: str) -> Response:
    return show(
        "watch/changes.html",
        watch=the_watch(watch_id),
        changes=_asked_for(watch_id),
        activity=activity(watch_id, DAYS, db=server().db),
        feed=feed_url(watch_id),
    )


def _asked_for(watch_id: str | None) -> Screenful[Change]:
    return newest_changes(
        watch_id,
        CHANGES_A_PAGE,
        before=number("before"),
        kind=choice("kind", ChangeKind),
        run=number("run"),
        db=server().db,
    )


@pages.get("/watch/<watch_id>/change/<number:cursor>")
def one(watch_id: str, cursor: int) -> Response:
    return show("change.html", change=get_change(watch_id, cursor, db=server().db))
