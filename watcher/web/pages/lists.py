"""Importing a list of watches, after a preview, and downloading one."""

from base64 import b64decode, b64encode
from collections import Counter

from flask import Blueprint, abort, request
from werkzeug.datastructures import MultiDict
from werkzeug.wrappers import Response

from watcher.api.exporting import ListFormat, list_bytes, list_rows
from watcher.api.importing import Defaults, Imported, ImportedWatch, import_upload
from watcher.config.parse import settings_to_dict
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.importing.job import Scope
from watcher.web.context import server
from watcher.web.pages.requests import DAMAGED_FORM, choice, show
from watcher.web.security import MAX_FILE_BYTES, TOO_LARGE_FILE

pages = Blueprint("lists", __name__)

_MEDIA_TYPES = {
    ListFormat.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ListFormat.CSV: "text/csv",
    ListFormat.OPML: "text/x-opml",
}


@pages.route("/import", methods=["GET", "POST"])
def upload() -> Response:
    if request.method != "POST":
        return show("import.html")
    file, is_preview = request.files.get("file"), "confirm" not in request.form
    pasted = request.form.get("text", "")
    try:
        # The preview's form holds the file, so the server keeps nothing between the two steps.
        kept = file.read() if file else b64decode(request.form.get("kept", ""))
    except ValueError:
        raise UsageError(DAMAGED_FORM) from None
    try:
        if kept and pasted.strip():
            raise UsageError("There is both a file and a pasted list; give one of them.")
        if not (file or kept or pasted.strip()):
            raise UsageError("There is no list; choose a file, or paste the addresses.")
        rows = import_list(kept or pasted.encode(), request.form, dry_run=is_preview)
    except UsageError as error:
        return show("import.html", error=str(error))
    return show(
        "import.html",
        # What is wrong comes first, since the list may be long.
        rows=sorted(rows, key=lambda row: (row.outcome != Imported.SKIPPED, not row.not_carried)),
        counts=Counter(row.outcome for row in rows),
        is_preview=is_preview,
        kept=b64encode(kept).decode(),
        file_name=file.filename if file else request.form.get("file_name"),
    )


def import_list(data: bytes, given: MultiDict[str, str], *, dry_run: bool) -> list[ImportedWatch]:
    """The scheduler starts the first runs, since a watch that has never run is due."""
    if len(data) > MAX_FILE_BYTES:
        abort(413, TOO_LARGE_FILE)
    scope = choice("scope", Scope) or Scope.PAGE
    defaults = Defaults(scope, given.getlist("tag"), given.get("schedule"))
    return import_upload(data, defaults, _admit, dry_run=dry_run, db=server().db)


def _admit(settings: Settings) -> tuple[Settings, Trust]:
    return server().check_new(settings_to_dict(settings))


@pages.get("/export")
def download() -> Response:
    fmt = choice("format", ListFormat) or ListFormat.XLSX
    rows = list_rows(tags=list(filter(None, request.args.getlist("tag"))), db=server().db)
    headers = {"Content-Disposition": f"attachment; filename=watches.{fmt}"}
    return Response(list_bytes(rows, fmt), headers=headers, mimetype=_MEDIA_TYPES[fmt])
