"""The guards that every request passes, whatever its route, and signing in."""

from __future__ import annotations

import re
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

from watcher.config.trust import is_loopback
from watcher.web import credentials
from watcher.web.context import is_for_programs, server

MAX_BODY_BYTES = 1_000_000
COOKIE = "watcher_session"
HOME = "/watch"

_FEED = "api.feed"
_OPEN_ENDPOINTS = ("api.health", "login")
_LOGIN_ASSETS = (".css", "/icon.svg", "/page.js")
_READING = ("GET", "HEAD")
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")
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
    "Cache-Control": "private, no-cache",
}


def install(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = MAX_BODY_BYTES
    for guard in (_refuse_foreign_host, _refuse_cross_site, _require_token, _refuse_large_body):
        app.before_request(guard)
    app.after_request(_add_headers)
    app.add_url_rule("/login", "login", _login, methods=["GET", "POST"])
    app.add_url_rule("/logout", "logout", _logout, methods=["POST"])


def feed_url(watch_id: str | None, fmt: str = "atom") -> str:
    """The whole address of a watch's feed, or of the feed of all, for a feed reader."""
    token = server().token
    return _own_origin() + url_for(
        _FEED,
        watch_id=watch_id,
        format=None if fmt == "atom" else fmt,
        secret=credentials.feed_secret(token, watch_id) if token else None,
    )


def _own_origin() -> str:
    """As the browser sees it, which behind a proxy is not as the server does."""
    forwarded = request.headers.get("X-Forwarded-Host", "")
    host = forwarded if _name_in(forwarded) in _allowed_names() else request.host
    return f"{'https' if _is_secure() else 'http'}://{host}"


def _is_secure() -> bool:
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
        request.method in _READING
        and request.headers.get("Sec-Fetch-Mode") == "navigate"
        and request.headers.get("Sec-Fetch-Dest", "document") == "document"
        and (request.endpoint == _FEED or not is_for_programs())
    )


def _require_token() -> Response | None:
    token = server().token
    if token is None or _is_open() or _is_admitted(token):
        return None
    if is_for_programs() or "text/html" not in request.headers.get("Accept", ""):
        abort(401, "This server needs its token; send it as `Authorization: Bearer TOKEN`.")
    asked = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
    return redirect(url_for("login", next=asked if request.method in _READING else None), 303)


def _is_open() -> bool:
    if request.endpoint == "static":
        return request.path.endswith(_LOGIN_ASSETS)
    return request.endpoint in _OPEN_ENDPOINTS


def _is_admitted(token: str) -> bool:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    # A header's bytes arrive as Latin-1.
    sent = bearer.strip().encode("latin-1", "replace").decode(errors="replace")
    if scheme.lower() == "bearer" and credentials.same(sent, token):
        return True
    if request.endpoint == _FEED:
        secret = credentials.feed_secret(token, (request.view_args or {}).get("watch_id"))
        if credentials.same(request.args.get("secret", ""), secret):
            return True
    return credentials.is_session(token, request.cookies.get(COOKIE, ""))


def _refuse_large_body() -> None:
    if (request.content_length or 0) > MAX_BODY_BYTES:
        abort(413)


def _add_headers(response: Response) -> Response:
    if "Content-Security-Policy" not in response.headers:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Frame-Options"] = "DENY"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _login() -> ResponseReturnValue:
    token, asked = server().token, request.values.get("next", "")
    onward = asked if _LOCAL_PATH.fullmatch(asked) else HOME
    if token is None:
        return redirect(onward, 303)
    if request.method != "POST":
        return render_template("login.html", error=None, next=onward)
    if not credentials.same(request.form.get("token", "").strip(), token):
        error = "That is not the token; it is the server's WATCHER_TOKEN."
        page = render_template("login.html", error=error, next=onward)
        return page, 401, {"WWW-Authenticate": "Bearer"}
    response = redirect(onward, 303)
    response.set_cookie(
        COOKIE,
        credentials.new_session(token),
        max_age=credentials.SESSION_SECONDS,
        secure=_is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def _logout() -> Response:
    response = redirect(url_for("login"), 303)
    response.delete_cookie(COOKIE)
    return response
