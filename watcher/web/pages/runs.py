"""A watch's runs, the pages that they read, and what they held back."""

from collections import Counter

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.auditing import explain
from watcher.api.watches import filter_pages, list_runs, page_counts
from watcher.noise.rules import CATALOGUE
from watcher.records import PageStatus
from watcher.report.words import word_diff
from watcher.web.context import server
from watcher.web.pages.requests import choice, number, offset, paginated, show

pages = Blueprint("runs", __name__)

ROWS_PER_PAGE = 50
LONGEST_HELD_TEXT = 1500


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
