"""The REST API's routes for a page's versions, and for the history of values."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api import downloads, failed_steps
from watcher.api.values import list_values
from watcher.api.versions import PageName, list_versions
from watcher.errors import UsageError
from watcher.report.values import values_csv
from watcher.web.context import server
from watcher.web.pages.requests import number
from watcher.web.pages.versions import attachment
from watcher.web.rest_json import json_response

api = Blueprint("history_api", __name__)

_FORMATS = {
    "original": downloads.download_original,
    "markdown": downloads.download_markdown,
    "proof": downloads.download_proof,
    "screenshot": downloads.download_screenshot,
}


@api.get("/api/watch/<watch_id>/history")
def history(watch_id: str) -> Response:
    if not (url := request.args.get("url")):
        raise UsageError("url is missing; give a page's address or its path.")
    found = list_versions(PageName(watch_id, url, request.args.get("target")), db=server().db)
    return json_response(found)


@api.get("/api/watch/<watch_id>/download")
def download(watch_id: str) -> Response:
    version_id, write = number("version"), _FORMATS.get(request.args.get("format", "original"))
    if version_id is None or write is None:
        raise UsageError(f"Give a version's id, and one of the formats {', '.join(_FORMATS)}.")
    return attachment(write(watch_id, version_id, db=server().db))


@api.get("/api/watch/<watch_id>/failed-steps")
def steps(watch_id: str) -> Response:
    found = failed_steps.list_failed_steps(watch_id, db=server().db)
    return json_response(found)


@api.get("/api/watch/<watch_id>/failed-steps/screenshot")
def step_screenshot(watch_id: str) -> Response:
    png = failed_steps.step_screenshot(watch_id, number("number") or 1, db=server().db)
    return Response(png, mimetype="image/png")


@api.get("/api/watch/<watch_id>/values")
def values(watch_id: str) -> Response:
    url, target, fmt = map(request.args.get, ("url", "target", "format"))
    if fmt not in (None, "json", "csv"):
        raise UsageError("format must be json or csv.")
    rows = list_values(watch_id, url, target=target, db=server().db)
    if fmt == "csv":
        return Response(values_csv(rows), mimetype="text/csv")
    return json_response(rows)
