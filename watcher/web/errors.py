"""Every error as one sentence with the right status: JSON for programs, a page for people."""

import logging

from flask import Flask, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, TooManyRequests
from werkzeug.wrappers import Response

from watcher.errors import (
    SERVER_FAILED,
    AlreadyRunningError,
    CancelledError,
    IdTakenError,
    NotFoundError,
    UsageError,
    WatcherError,
)
from watcher.web.context import is_api_request
from watcher.web.security import MAX_BODY_BYTES
from watcher.web.server_paths import server_paths, without_paths

logger = logging.getLogger(__name__)

_MESSAGES = {
    400: "The request cannot be understood; check its address and its body.",
    404: "There is nothing at this address; check its spelling.",
    405: "This address does not take that method; the Allow header lists those it takes.",
    413: f"The request is too large; send at most {MAX_BODY_BYTES:,} bytes.",
    500: SERVER_FAILED,
}


def install(app: Flask) -> None:
    app.register_error_handler(Exception, _error_response)
    app.add_template_filter(without_paths)


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        status, stock = error.code or 500, error.description == type(error).description
        return status, (stock and _MESSAGES.get(status)) or error.description or error.name
    if isinstance(error, WatcherError):
        return _status_of(error), without_paths(str(error))
    logger.error("%s %r failed", request.method, request.path, exc_info=error)
    return 500, _MESSAGES[500]


def _status_of(error: WatcherError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, AlreadyRunningError | IdTakenError | CancelledError):
        return 409
    # A store that cannot be used is the operator's mistake, and not the request's.
    return 400 if isinstance(error, UsageError) and server_paths().store_opens else 500


def _error_response(error: Exception) -> Response:
    status, message = _explain(error)
    if is_api_request() or request.accept_mimetypes.best == "application/json":
        response = make_response(jsonify(error=message), status)
    else:
        page = render_template("error.html", status=status, message=message)
        response = make_response(page, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, TooManyRequests):
        response.headers["Retry-After"] = str(error.retry_after)
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
    return response
