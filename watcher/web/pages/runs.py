"""A watch's runs, the pages that they read, and what they held back."""

from collections import Counter

from flask import Blueprint, g, request, url_for
from werkzeug.wrappers import Response

from watcher.api import failed_steps
from watcher.api.auditing import explain
from watcher.api.run_states import run_states
from watcher.api.watches import filter_pages, list_runs, list_watches, page_counts
from watcher.noise.rules import CATALOGUE
from watcher.records import PageStatus, Subject, Watch
from watcher.report.words import word_diff
from watcher.utils import digest
from watcher.web.context import is_api_request, server
from watcher.web.pages.display import here
from watcher.web.pages.requests import choice, number, offset, paginated, show

pages = Blueprint("runs", __name__)

ROWS_PER_PAGE = 50
LONGEST_HELD_TEXT = 1500


@pages.get("/run-state")
def state() -> Response:
    """An open page asks for this, and fetches itself again when the answer differs."""
    return Response(_state(request.args.get("watch")), mimetype="text/plain")


def _state(watch_id: str | None) -> str:
    states = run_states(watch_id, db=server().db)
    return digest(states, [each for each in states if server().runner.get(each)])


@pages.before_app_request
def _note_state() -> None:
    """Before the page is read, so that a run that ends meanwhile is not missed."""
    watch_id = (request.view_args or {}).get("watch_id")
    is_live = watch_id or request.endpoint in ("watches.index", "changes.of_all", "digests.index")
    if is_live and request.method == "GET" and not is_api_request():
        g.run_state = _state(watch_id)


@pages.app_template_global()
def own_address() -> str:
    """Where this page can be fetched again, even if it is the answer to a form."""
    if request.method != "POST":
        query = here(page=request.args.get("page"), before=request.args.get("before"))
        return request.path + query.removesuffix("?")
    if watch_id := (request.view_args or {}).get("watch_id"):
        tab = "alerts.index" if request.blueprint == "alerts" else "settings.form"
        return url_for(tab, watch_id=watch_id)
    return url_for("watches.index")


@pages.app_template_global()
def may_miss_changes(watch: Watch) -> bool:
    """A failing receiver or a broken link hides no change."""
    last = watch.last_run
    return bool(
        watch.health in ("failing", "overdue")
        or (last and last.was_interrupted)
        or any(
            not each.waiting and each.subject not in (Subject.RECEIVER, Subject.LINK)
            for each in watch.problems
        )
    )


@pages.app_template_global()
def may_miss_any() -> bool:
    return any(map(may_miss_changes, list_watches(db=server().db)))


@pages.app_template_global()
def has_failed_steps(watch_id: str) -> bool:
    return bool(failed_steps.list_failed_steps(watch_id, db=server().db))


@pages.get("/watch/<watch_id>/pages")
def of_pages(watch_id: str) -> Response:
    db, start = server().db, offset(ROWS_PER_PAGE)
    watch, status = server().get_watch(watch_id), choice("status", PageStatus)
    text = request.args.get("q", "").strip()
    found = filter_pages(watch_id, ROWS_PER_PAGE + 1, start, status=status, text=text, db=db)
    rows = paginated(found, ROWS_PER_PAGE)
    return show("watch/pages.html", watch=watch, rows=rows, counts=page_counts(watch_id, db=db))


@pages.get("/watch/<watch_id>/runs")
def of_runs(watch_id: str) -> Response:
    runs = list_runs(watch_id, ROWS_PER_PAGE + 1, offset(ROWS_PER_PAGE), db=server().db)
    return show(
        "watch/runs.html", watch=server().get_watch(watch_id), runs=paginated(runs, ROWS_PER_PAGE)
    )


@pages.get("/watch/<watch_id>/failed-steps")
def of_steps(watch_id: str) -> Response:
    failures = failed_steps.list_failed_steps(watch_id, db=server().db)
    return show("watch/failed_steps.html", watch=server().get_watch(watch_id), failures=failures)


@pages.get("/watch/<watch_id>/failed-steps/<int:number>")
def step_screenshot(watch_id: str, number: int) -> Response:
    png = failed_steps.step_screenshot(watch_id, number, db=server().db)
    return Response(png, mimetype="image/png")


@pages.get("/watch/<watch_id>/held")
def held_back(watch_id: str) -> Response:
    found = explain(watch_id, request.args.get("url"), run=number("run"), db=server().db)
    rule, start = request.args.get("rule"), offset(ROWS_PER_PAGE)
    chosen = [each for each in found.held if not rule or each.rule == rule]
    return show(
        "watch/held.html",
        watch=server().get_watch(watch_id),
        found=found,
        counts=dict(Counter(each.rule for each in found.held).most_common()),
        held=[
            (each, word_diff(_opening(each.before), _opening(each.after)))
            for each in chosen[start : start + ROWS_PER_PAGE]
        ],
        has_more=start + ROWS_PER_PAGE < len(chosen),
        catalogue=CATALOGUE,
    )


def _opening(text: str) -> str:
    return text[:LONGEST_HELD_TEXT] + "…" * (len(text) > LONGEST_HELD_TEXT)
