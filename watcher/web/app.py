"""Puts the app together."""

from flask import Flask

from watcher.web import errors, rest_digests, rest_history, rest_lists, security, sign_in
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
from watcher.web.rest import api


def create_app(server: Server) -> Flask:
    app = Flask("watcher.web")
    app.extensions[EXTENSION] = server
    app.url_map.converters["number"] = NumberConverter
    for part in (security, sign_in, errors, display):
        part.install(app)
    app.register_blueprint(api)
    app.register_blueprint(rest_history.api)
    for part in (watches, lists, changes, review, runs, versions, settings, targets, alerts):
        app.register_blueprint(part.pages)
    app.register_blueprint(digests.pages)
    app.register_blueprint(picker.pages)
    app.register_blueprint(values.pages)
    app.register_blueprint(rest_digests.api)
    app.register_blueprint(rest_lists.api)
    return app
