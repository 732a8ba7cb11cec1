"""The REST API's routes for digests."""

from flask import Blueprint, Response, url_for

from watcher.api import digests
from watcher.api.digests import DigestResult
from watcher.errors import UsageError
from watcher.web.context import server
from watcher.web.rest_json import json_body, json_response
from watcher.web.server_paths import server_paths

api = Blueprint("digests_api", __name__, url_prefix="/api/digests")


@api.get("")
def list_digests() -> Response:
    return json_response(digests.list_digests(db=server().db))


@api.post("")
def create_digest() -> Response:
    given = json_body()
    if not isinstance(name := given.pop("name", None), str):
        raise UsageError('A digest needs a name; send {"name": "weekly", "notify": "..."}.')
    digest = digests.create_digest(name, given, grant=server().trust_for_digest, db=server().db)
    response = json_response(digest, 201)
    response.location = url_for(".get_digest", name=name)
    return response


@api.get("/<name>")
def get_digest(name: str) -> Response:
    return json_response(digests.get_digest(name, db=server().db))


@api.patch("/<name>")
def edit_digest(name: str) -> Response:
    grant = server().trust_for_digest
    return json_response(digests.edit_digest(name, json_body(), grant=grant, db=server().db))


@api.delete("/<name>")
def delete_digest(name: str) -> Response:
    digests.delete_digest(name, db=server().db)
    return Response(status=204)


@api.post("/<name>/send")
def send_digest(name: str) -> Response:
    return _result(digests.send_digest(name, db=server().db))


@api.post("/<name>/test")
def send_trial(name: str) -> Response:
    return _result(digests.send_digest_trial(name, db=server().db))


def _result(result: DigestResult) -> Response:
    return json_response(server_paths().shown(result.to_dict()), 502 if result.error else 200)
