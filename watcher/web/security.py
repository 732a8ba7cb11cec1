"""The guards that every request passes, whatever its route."""

import re
import socket
from ipaddress import ip_address

from flask import Flask, abort, request
from werkzeug.wrappers import Response

from watcher.config.trust import is_loopback
from watcher.web.context import is_api_request, server

MAX_BODY_BYTES = 1_000_000
MAX_FILE_BYTES = 5_000_000
TOO_LARGE_FILE = "The file is over 5 MB; save the list alone in a new file, or as CSV."
FEED_ENDPOINT = "api.feed"
SAFE_METHODS = ("GET", "HEAD")

_UPLOAD_ENDPOINTS = ("lists.upload", "lists_api.upload")
_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # Not no-referrer, under which a browser sends "Origin: null" with our own forms.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def install(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = MAX_BODY_BYTES
    for guard in (_refuse_foreign_host, _refuse_cross_site, _refuse_large_body):
        app.before_request(guard)
    app.after_request(_add_headers)


def own_origin() -> str:
    """As the browser sees it, which behind a proxy is not as the server does."""
    forwarded = request.headers.get("X-Forwarded-Host", "")
    host = forwarded if _name_in(forwarded) in _allowed_names() else request.host
    return f"{'https' if is_secure() else 'http'}://{host}"


def is_secure() -> bool:
    said = (request.headers.get("X-Forwarded-Proto", ""), request.origin or "", request.scheme)
    return any(each.startswith("https") for each in said)


def _name_in(host: str) -> str:
    """Empty unless `host` is a name or an address, with or without a port."""
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", host.lower())
    return match[1] or match[2] if match else ""


def _allowed_names() -> set[str]:
    return {_name_in(host) for host in server().allowed_hosts} - {""}


def _is_own(name: str) -> bool:
    if is_loopback(name) or name in _allowed_names():
        return True
    if is_loopback(server().host):
        return False
    try:
        # Another site can point its name at this server, but cannot own its address.
        ip_address(name)
    except ValueError:
        machine = socket.gethostname().lower()
        return name in (server().host.lower(), machine, f"{machine}.local")
    return True


def _refuse_foreign_host() -> None:
    name = _name_in(request.headers.get("Host", "localhost"))
    if not (name and _is_own(name)):
        abort(403, "This server is not known by that name; start it with --allow-host NAME.")


def _refuse_cross_site() -> None:
    if _is_cross_site() and not _follows_a_link():
        abort(403, "This request came from another site; open watcher itself and try there.")


def _is_cross_site() -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if request.origin is None:
        return False
    # The scheme is left out: behind a TLS proxy it differs from the server's.
    own = (request.host, *server().allowed_hosts)
    return request.origin.partition("://")[2].lower() not in {host.lower() for host in own if host}


def _follows_a_link() -> bool:
    return (
        request.method in SAFE_METHODS
        and request.headers.get("Sec-Fetch-Mode") == "navigate"
        and request.headers.get("Sec-Fetch-Dest", "document") == "document"
        and (request.endpoint == FEED_ENDPOINT or not is_api_request())
    )


def _refuse_large_body() -> None:
    if request.endpoint in _UPLOAD_ENDPOINTS:
        # A preview sends its file back in base64, which is larger.
        request.max_content_length = request.max_form_memory_size = 2 * MAX_FILE_BYTES
        if (request.content_length or 0) > 2 * MAX_FILE_BYTES:
            abort(413, TOO_LARGE_FILE)
    elif (request.content_length or 0) > MAX_BODY_BYTES:
        abort(413)


def _add_headers(response: Response) -> Response:
    if "Content-Security-Policy" not in response.headers:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Frame-Options"] = "DENY"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    # After Sign out, Back must find nothing in the cache. A feed's own address opens it anyway.
    may_be_kept = request.endpoint == FEED_ENDPOINT and "secret" in request.args
    response.headers.setdefault("Cache-Control", "private, no-cache" if may_be_kept else "no-store")
    return response
