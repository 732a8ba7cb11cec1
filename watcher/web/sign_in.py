"""Who is let in: by the token, by a session cookie, or by a feed's secret."""

import re
from urllib.parse import urlencode, urlsplit

from flask import Flask, abort, make_response, redirect, render_template, request, url_for
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import TooManyRequests, Unauthorized
from werkzeug.wrappers import Response

from watcher.web import credentials
from watcher.web.context import is_api_request, server
from watcher.web.feed_urls import feed_secret, feeds_at
from watcher.web.security import FEED_ENDPOINT, SAFE_METHODS, is_secure

COOKIE = "watcher_session"
HOME = "/watch"

_OPEN_ENDPOINTS = ("api.health", "login")
_LOGIN_ASSETS = (".css", "/icon.svg", "/page.js")
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")


def install(app: Flask) -> None:
    app.before_request(_require_token)
    app.add_url_rule("/login", "login", _login, methods=["GET", "POST"])
    app.add_url_rule("/logout", "logout", _logout, methods=["POST"])


def _require_token() -> Response | None:
    if "token" in request.args and request.method in SAFE_METHODS and not is_api_request():
        return _follow_link()
    if _is_open() or _has_feed_secret() or _has_session() or _has_bearer_token():
        return None
    if request.endpoint == FEED_ENDPOINT:
        if "secret" in request.args:
            server().feed_guesses.check(_address(), is_right=False)
        abort(401, "This feed needs its secret; copy its address from watcher's web app.")
    if is_api_request() or "text/html" not in request.headers.get("Accept", ""):
        abort(401, "This server needs its token; send it as `Authorization: Bearer TOKEN`.")
    return redirect(
        url_for("login", next=_requested_path() if request.method in SAFE_METHODS else None), 303
    )


def _requested_path() -> str:
    """The request's path and query, without the token."""
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    return urlsplit(request.base_url).path + (f"?{query}" if query else "")


def _is_open() -> bool:
    if request.endpoint == "static":
        return request.path.endswith(_LOGIN_ASSETS)
    return request.endpoint in _OPEN_ENDPOINTS


def _cookie_name() -> str:
    """A browser shares cookies between the ports of a host, and each server needs its own."""
    port = re.search(r":(\d+)$", request.host)
    return f"{COOKIE}_{port[1]}" if port else COOKIE


def _has_session() -> bool:
    return credentials.is_session(server().token, request.cookies.get(_cookie_name(), ""))


def _has_feed_secret() -> bool:
    if request.endpoint != FEED_ENDPOINT or "secret" not in request.args:
        return False
    for watch_id in feeds_at((request.view_args or {}).get("watch_id")):
        if (secret := feed_secret(watch_id)) and credentials.same(request.args["secret"], secret):
            # A feed reader may hold the address from before a rename.
            request.view_args = {"watch_id": watch_id}
            return True
    return False


def _has_bearer_token() -> bool:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    # A header's bytes arrive as Latin-1.
    sent = bearer.strip().encode("latin-1", "replace").decode(errors="replace")
    return scheme.lower() == "bearer" and _is_token(sent)


def _is_token(given: str) -> bool:
    """Raises TooManyRequests. A long token passes even then, so no guesser locks its owner out."""
    if credentials.same(given, server().spare_token):
        return True
    token = server().token
    is_right = credentials.same(given, token)
    if not is_right or len(token) < credentials.LONG_TOKEN:
        server().token_guesses.check(_address(), is_right=is_right)
    return is_right


def _address() -> str:
    """Not X-Forwarded-For, which a guesser can set."""
    return request.remote_addr or "127.0.0.1"


def _follow_link() -> Response:
    """The redirect takes the token out of the address bar and the tab's history."""
    next_path = HOME if request.endpoint == "login" else local_path(_requested_path())
    response = (
        redirect(next_path, 303) if _has_session() else _sign_in(request.args["token"], next_path)
    )
    response.headers["Referrer-Policy"] = "strict-origin"
    return response


def _login() -> Response:
    next_path = local_path(request.values.get("next", ""))
    if request.method != "POST":
        return make_response(render_template("login.html", error=None, next=next_path))
    return _sign_in(request.form.get("token", ""), next_path)


def local_path(path: str) -> str:
    return path if _LOCAL_PATH.fullmatch(path) else HOME


def _sign_in(given: str, next_path: str) -> Response:
    try:
        if not _is_token(given.strip()):
            raise Unauthorized("That is not the token.", www_authenticate=WWWAuthenticate("Bearer"))
    except (Unauthorized, TooManyRequests) as error:
        page = render_template("login.html", error=error.description, next=next_path)
        return make_response(page, error.code, error.get_headers())
    response = redirect(next_path, 303)
    response.set_cookie(
        _cookie_name(),
        credentials.new_session(server().token),
        max_age=credentials.SESSION_SECONDS,
        secure=is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def _logout() -> Response:
    response = redirect(url_for("login"), 303)
    response.delete_cookie(_cookie_name())
    # A browser may keep pages for its Back button in spite of no-store.
    response.headers["Clear-Site-Data"] = '"cache"'
    return response
