"""Running, pausing, editing and deleting the watches that are ticked in the list.

The form's address has the list's query, so that the answer leads back to the same view.
"""

from urllib.parse import urlencode

from flask import redirect, request, url_for
from werkzeug.wrappers import Response

from watcher.api.watches import select_watches
from watcher.config.schedule import typed_schedule
from watcher.config.tags import parse_tags
from watcher.errors import AlreadyRunningError, UsageError
from watcher.web.context import server
from watcher.web.pages.forms import Field
from watcher.web.pages.listing import tag_counts
from watcher.web.pages.requests import DAMAGED_FORM, show

_FIELDS = (
    Field("add_tags", "Add tags", "With commas between them.", placeholder="None"),
    Field(
        "schedule",
        "Schedule",
        "Such as every week, 2h, a cron line, or off.",
        placeholder="Leave each as it is",
    ),
)


def act() -> Response:
    # The box for all watches holds all their ids, so it covers the list's other pages too.
    ids = list(dict.fromkeys(" ".join(request.form.getlist("id")).split()))
    if not ids:
        return redirect(_list_url(done="none"), 303)
    match request.form.get("action"):
        case "run":
            return _back("started", len(server().run_watches(ids)))
        case "pause" | "resume" as action:
            server().edit_watches(ids, {"paused": action == "pause"})
            return _back(f"{action}d", len(ids))
        case "edit":
            return _edit(ids)
        case "delete":
            return _delete(ids)
    raise UsageError(DAMAGED_FORM)


def _edit(ids: list[str]) -> Response:
    form = request.form
    if "confirmed" not in form:
        return _ask("edit", ids)
    schedule = form.get("schedule", "").strip()
    try:
        add, remove = parse_tags(form.getlist("add_tags")), form.getlist("remove_tags")
        if not (schedule or add or remove):
            raise UsageError("Nothing was changed; give tags or a schedule.")
        settings = {"schedule": typed_schedule(schedule)} if schedule else {}
        server().edit_watches(ids, settings, add_tags=add, remove_tags=remove)
    except UsageError as error:
        return _ask("edit", ids, str(error))
    return _back("edited", len(ids))


def _delete(ids: list[str]) -> Response:
    if "confirmed" not in request.form:
        return _ask("delete", ids)
    try:
        server().delete_watches(ids)
    except AlreadyRunningError as error:
        return _ask("delete", ids, str(error), 409)
    return _back("deleted", len(ids), page=None)


def _ask(action: str, ids: list[str], error: str = "", status: int | None = None) -> Response:
    watches = select_watches(ids, db=server().db)
    values = {"watches": watches, "tags": tag_counts(watches), "fields": _FIELDS}
    return show(f"selection/{action}.html", status, error=error, back=_list_url(), **values)


def _back(verb: str, number: int, **edits: None) -> Response:
    return redirect(_list_url(done=f"{verb}-{number}", **edits), 303)


def _list_url(**edits: str | None) -> str:
    values = {**request.args.to_dict(), "done": None, **edits}
    query = urlencode({name: value for name, value in values.items() if value})
    return f"{url_for('watches.index')}?{query}".removesuffix("?")
