"""Searching every version."""

from calendar import monthrange

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.search import search
from watcher.errors import UsageError
from watcher.web.context import server
from watcher.web.pages.requests import offset, show

pages = Blueprint("search", __name__)

HITS_A_PAGE = 20


@pages.get("/search")
def results() -> Response:
    query, start = request.args.get("q", "").strip(), offset(HITS_A_PAGE)
    if not query:
        return show("search.html")
    try:
        found = search(
            query,
            watch=request.args.get("watch"),
            since=request.args.get("since"),
            until=request.args.get("until"),
            limit=HITS_A_PAGE,
            offset=start,
            db=server().db,
        )
    except UsageError as error:
        return show("search.html", error=str(error))
    return show(
        "search.html",
        found=found,
        hits=[(hit, hit.snippet_parts()) for hit in found.hits],
        months={month: _days(month) for month in reversed(found.facets.month)},
        has_more=start + HITS_A_PAGE < found.total,
    )


def _days(month: str) -> tuple[str, str]:
    return f"{month}-01", f"{month}-{monthrange(int(month[:4]), int(month[5:]))[1]}"
