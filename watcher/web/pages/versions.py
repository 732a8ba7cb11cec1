"""Versions of pages: a timeline, one version, two side by side, and a search of all."""

from calendar import monthrange
from io import BytesIO
from itertools import groupby

from flask import Blueprint, request, send_file
from werkzeug.wrappers import Response

from watcher.api import pictures, versions
from watcher.api.downloads import Download, download_original, download_proof
from watcher.api.search import search as search_versions
from watcher.api.versions import PageName
from watcher.errors import NotFoundError, UnreadableError, UsageError
from watcher.report.lines import plain_lines
from watcher.report.safety import one_line
from watcher.search.marking import mark_query
from watcher.search.query import parse_query
from watcher.web import stored_page
from watcher.web.context import server
from watcher.web.pages.requests import go_to, number, offset, paginated, show

pages = Blueprint("versions", __name__)

VERSIONS_PER_PAGE = 100
HITS_PER_PAGE = 20


@pages.get("/watch/<watch_id>/timeline")
def of_page(watch_id: str) -> Response:
    name = PageName(watch_id, request.args.get("url", ""), request.args.get("target"))
    start = offset(VERSIONS_PER_PAGE)
    found = versions.newest_versions(name, VERSIONS_PER_PAGE + 1, start, db=server().db)
    if not found:
        raise NotFoundError("The page has no versions that old; go back to newer ones.")
    return show("timeline.html", watch_id=watch_id, versions=paginated(found, VERSIONS_PER_PAGE))


@pages.get("/watch/<watch_id>/compare")
def compare(watch_id: str) -> Response:
    db, first, second = server().db, number("from"), number("to")
    if first is None or second is None:
        raise UsageError("Two versions are needed; choose them in the page's timeline.")
    first, second = sorted((first, second))
    compared = versions.compare_versions(watch_id, first, second, db=db)
    return show(
        "compare.html",
        watch_id=watch_id,
        old=versions.get_version(watch_id, first, db=db),
        new=versions.get_version(watch_id, second, db=db),
        has_edits=compared.has_edits,
        pictures=pictures.between_versions(watch_id, first, second, db=db),
        stretches=[(same, list(run)) for same, run in groupby(compared.rows, lambda r: r.is_same)],
    )


@pages.get("/watch/<watch_id>/compare/numbers")
def by_numbers(watch_id: str) -> Response:
    """`from` and `to` are version numbers, counted from 1, of the page with the version id `of`."""
    ids = versions.sibling_ids(watch_id, number("of") or 0, db=server().db)
    chosen: dict[str, int] = {}
    for name in ("from", "to"):
        if not 0 < (place := number(name) or 0) <= len(ids):
            raise NotFoundError(f"There is no version {place}; the page has {len(ids)}.")
        chosen[name] = ids[place - 1]
    return go_to(".compare", watch_id=watch_id, **chosen)


@pages.get("/watch/<watch_id>/version/<number:version_id>")
def one(watch_id: str, version_id: int) -> Response:
    found = versions.get_version(watch_id, version_id, db=server().db)
    try:
        lines, problem = versions.version_lines(watch_id, version_id, db=server().db), None
    except (NotFoundError, UnreadableError) as error:
        lines, problem = [], str(error)
    title = plain_lines(one_line(found.version.title, 200))
    if query := request.args.get("q", "").strip():
        mark_query([*lines, *title], parse_query(query))
    page = {"found": found, "title": title, "lines": lines, "problem": problem}
    shown = pictures.pictures_of(watch_id, version_id, db=server().db)
    return show("version.html", watch_id=watch_id, pictures=shown, **page)


@pages.get("/watch/<watch_id>/version/<number:version_id>/picture/<sha256>")
def picture(watch_id: str, version_id: int, sha256: str) -> Response:
    found = pictures.get_picture(watch_id, version_id, sha256, db=server().db)
    return Response(found.body, mimetype=found.content_type)


@pages.get("/watch/<watch_id>/version/<number:version_id>/page")
def as_it_was(watch_id: str, version_id: int) -> Response:
    with versions.version_files(watch_id, version_id, db=server().db) as files:
        return stored_page.sandboxed(stored_page.as_it_was(files, plain="plain" in request.args))


@pages.get("/watch/<watch_id>/version/<number:version_id>/original")
def original(watch_id: str, version_id: int) -> Response:
    return attachment(download_original(watch_id, version_id, db=server().db))


@pages.get("/watch/<watch_id>/version/<number:version_id>/proof")
def bundle(watch_id: str, version_id: int) -> Response:
    return attachment(download_proof(watch_id, version_id, db=server().db))


def attachment(file: Download) -> Response:
    body, media_type = BytesIO(file.body), "application/octet-stream"
    response = send_file(body, media_type, as_attachment=True, download_name=file.name)
    response.headers["Cache-Control"] = "no-store"
    return response


@pages.get("/search")
def search() -> Response:
    query, start = request.args.get("q", "").strip(), offset(HITS_PER_PAGE)
    if not query:
        return show("search.html")
    try:
        found = search_versions(
            query,
            watch=request.args.get("watch"),
            since=request.args.get("since"),
            until=request.args.get("until"),
            limit=HITS_PER_PAGE,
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
        has_more=start + HITS_PER_PAGE < found.total,
    )


def _days(month: str) -> tuple[str, str]:
    return f"{month}-01", f"{month}-{monthrange(int(month[:4]), int(month[5:]))[1]}"
