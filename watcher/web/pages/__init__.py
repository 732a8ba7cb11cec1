"""The pages that people read, rendered on the server."""

from __future__ import annotations

from flask import Flask

from watcher.web.context import server


def install(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals["server"] = server
