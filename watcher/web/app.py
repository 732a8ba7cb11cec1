"""Puts the app together."""

from __future__ import annotations

from flask import Flask

from watcher.web import errors, pages, rest, security, sign_in
from watcher.web.context import EXTENSION, Server


def create_app(server: Server) -> Flask:
    app = Flask("watcher.web")
    app.extensions[EXTENSION] = server
    for part in (security, sign_in, errors, rest, pages):
        part.install(app)
    return app
