"""The pages that people read, rendered on the server."""

from __future__ import annotations

from flask import Flask

from watcher.web.pages import (
    alerts,
    changes,
    display,
    ignoring,
    records,
    search,
    settings,
    targets,
    versions,
    watches,
)
from watcher.web.pages.requests import NumberConverter

_PARTS = (watches, changes, ignoring, records, versions, search, settings, targets, alerts)


def install(app: Flask) -> None:
    app.url_map.converters["number"] = NumberConverter
    display.install(app)
    for part in _PARTS:
        app.register_blueprint(part.pages)
