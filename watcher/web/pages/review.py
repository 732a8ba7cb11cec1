"""The queue of unread changes, marking changes as read, and a change's redline."""

import re
from urllib.parse import urlencode

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from watcher.api.changes import entry_of, get_change
from watcher.api.diffs import diff_of_entry
from watcher.api.review import review_changes, review_queue
from watcher.errors import UsageError
from watcher.web.context import server
from watcher.web.pages.display import here
from watcher.web.pages.requests import offset, show
from watcher.web.rest import redline_download

pages = Blueprint("review", __name__)

ENTRIES_PER_PAGE = 10


@pages.get("/review")
def queue() -> Response:
    scope = {name: request.args[name] for name in ("watch", "tag") if request.args.get(name)}
    start, tags = offset(ENTRIES_PER_PAGE), [scope["tag"]] if "tag" in scope else []
    found = review_queue(scope.get("watch"), tags, ENTRIES_PER_PAGE, start, db=server().db)
    if start and not found.entries:
        return redirect(url_for(".queue") + here(), 303)
    has_more = start + ENTRIES_PER_PAGE < found.total
    return show("review.html", queue=found, scope=scope, has_more=has_more)


@pages.post("/review")
def mark() -> Response:
    form = request.form
    through, is_undo = form.get("through", type=int), "undo" in form
    if through is None:
        raise UsageError("The form does not say which changes were shown; reload the page.")
    done = review_changes(
        form.getlist("id"),
        all="all" in form,
        note=None if is_undo else form.get("note"),
        undo=is_undo,
        watch=form.get("watch"),
        tags=form.getlist("tag"),
        through=through,
        reviewed_at=form.get("reviewed_at"),
        db=server().db,
    )
    back = form.get("back", "")
    # A letter after the slash keeps it on this server.
    if not re.fullmatch(r"/[a-z][^\s?#]*\?[^\s#]*", back):
        back = f"{url_for('.queue')}?"
    if back.startswith(url_for(".queue")) and not is_undo:
        # The marked changes leave the queue, so it offers to undo that.
        marked = {"marked": done.entries, "at": done.at, "id": form.get("id", "")}
        back += "&" * (not back.endswith("?")) + urlencode(marked)
    focus = form.get("focus", type=int)
    return redirect(back.removesuffix("?") + f"#change-{focus}" * (focus is not None), 303)


@pages.get("/watch/<watch_id>/change/<number:cursor>/redline")
def redline(watch_id: str, cursor: int) -> Response:
    change = get_change(watch_id, cursor, db=server().db)
    entry = change if change.part_of else entry_of(change, db=server().db)
    return redline_download(diff_of_entry(entry), f"{watch_id}-{change.id[:8]}")
