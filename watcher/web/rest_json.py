"""JSON in the REST API's requests and responses."""

from typing import Any

import msgspec
from flask import Response, abort, request

from watcher.errors import UsageError


class Review(msgspec.Struct, forbid_unknown_fields=True):
    """Give either `ids` or `all`. Changes after the cursor `through` are left as they are."""

    ids: list[str] = []
    all: bool = False
    note: str | None = None
    undo: bool = False
    watch: str | None = None
    tags: list[str] = []
    through: int | None = None


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value) + b"\n", status, mimetype="application/json")


def json_body() -> dict[str, Any]:
    if not request.is_json:
        abort(415, "The body must be JSON; send it with `Content-Type: application/json`.")
    try:
        return msgspec.json.decode(request.get_data(), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(
            f'The body is not a JSON object ({error}); send settings like {{"url": "..."}}.'
        ) from None


def flag(name: str) -> bool:
    text = request.args.get(name, "false").lower()
    if text not in ("true", "1", "false", "0"):
        raise UsageError(f"{name} cannot be {text[:40]!r}; give true or false.")
    return text in ("true", "1")
