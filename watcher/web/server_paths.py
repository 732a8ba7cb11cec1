"""The server's paths, found once for each request."""

from flask import g

from watcher.api.server_paths import ServerPaths
from watcher.web.context import server


def without_paths(message: str) -> str:
    """A message as a visitor may read it. It is a template filter too."""
    return server_paths().scrub(message)


def server_paths() -> ServerPaths:
    if "server_paths" not in g:
        g.server_paths = ServerPaths(server().db)
    paths: ServerPaths = g.server_paths
    return paths
