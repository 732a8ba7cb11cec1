"""The REST API's routes that import and export a list of watches."""

from flask import Blueprint, Response, request

from watcher.web.pages.lists import download, import_list
from watcher.web.rest_json import flag, json_response

api = Blueprint("lists_api", __name__)
api.add_url_rule("/api/export", view_func=download)


@api.post("/api/import")
def upload() -> Response:
    # The body is read first: curl calls any body a form, and Flask would parse it as one.
    body, file = request.get_data(), request.files.get("file")
    data = file.read() if file else body
    return json_response(import_list(data, request.args, dry_run=flag("dry_run")))
