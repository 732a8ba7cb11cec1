"""Puts the app together."""

from flask import Flask

from watcher.web import errors, rest, rest_digests, rest_history, rest_lists, security, sign_in
from watcher.web.context import EXTENSION, Server
from watcher.web.pages import (
    alerts,
    changes,
    digests,
    display,
    lists,
    picker,
    review,
    runs,
    settings,
    targets,
    values,
    versions,
    watches,
)
from watcher.web.pages.requests import NumberConverter

_PAGES = (
    *(watches, lists, changes, review, runs, versions),
    *(settings, targets, alerts, digests, picker, values),
)


def create_app(server: Server) -> Flask:
    app = Flask("watcher.web")
    app.extensions[EXTENSION] = server
    app.url_map.converters["number"] = NumberConverter
    for part in (security, sign_in, errors, display):
        part.install(app)
    for routes in (rest, rest_history, rest_digests, rest_lists):
        app.register_blueprint(routes.api)
    for part in _PAGES:
        app.register_blueprint(part.pages)
    return app
