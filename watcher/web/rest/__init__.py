"""The JSON API, the feeds, /health and /metrics."""

from __future__ import annotations

from flask import Blueprint, Flask

from watcher.web.rest import feeds, lists, metrics, openapi, runs, watches

_WATCH = "/api/watch/<watch_id>"
_ROUTES = (
    ("GET", "/api/watch", watches.list_watches),
    ("POST", "/api/watch", watches.create_watch),
    ("GET", _WATCH, watches.get_watch),
    ("PATCH", _WATCH, watches.edit_watch),
    ("DELETE", _WATCH, watches.delete_watch),
    ("POST", f"{_WATCH}/run", runs.start_run),
    ("GET", f"{_WATCH}/run", runs.follow_run),
    ("DELETE", f"{_WATCH}/run", runs.cancel_run),
    ("GET", f"{_WATCH}/changes", lists.list_changes),
    ("GET", f"{_WATCH}/pages", lists.list_pages),
    ("GET", f"{_WATCH}/runs", lists.list_runs),
    ("GET", f"{_WATCH}/feed.xml", feeds.feed),
    ("GET", "/api/feed.xml", feeds.feed),
    ("GET", "/api/search", lists.search),
    ("GET", "/api/openapi.json", openapi.openapi),
    ("GET", "/health", metrics.health),
    ("GET", "/metrics", metrics.metrics),
)


def install(app: Flask) -> None:
    api = Blueprint("api", __name__)
    for method, rule, view in _ROUTES:
        api.add_url_rule(rule, view_func=view, methods=[method])
    app.register_blueprint(api)
