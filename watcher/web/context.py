"""How the server was started, as the routes see it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from flask import current_app, request

from watcher.web.runner import Runner

EXTENSION = "watcher"


@dataclass(frozen=True)
class Server:
    db: Path
    runner: Runner
    host: str = "127.0.0.1"
    """The address that it listens on."""
    allowed_hosts: tuple[str, ...] = ()
    """Further names by which it may be asked for."""
    token: str | None = field(default=None, repr=False)
    allow_private: bool = False
    has_scheduler: bool = True


def server() -> Server:
    found: Server = current_app.extensions[EXTENSION]
    return found


def is_for_programs() -> bool:
    """Whether the request is for the API, and not for a page."""
    return f"{request.path}/".startswith(("/api/", "/health/", "/metrics/"))
