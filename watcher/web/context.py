"""How the server was started, as the routes see it."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from flask import current_app, request

from watcher.web.rate_limit import GuessLimit
from watcher.web.runner import Runner

EXTENSION = "watcher"


@dataclass(frozen=True)
class Server:
    db: Path
    runner: Runner
    token: str = field(repr=False)
    host: str = "127.0.0.1"
    """The address that it listens on."""
    allowed_hosts: tuple[str, ...] = ()
    """Further names by which it may be asked for."""
    allow_private: bool = False
    has_scheduler: bool = True
    spare_token: str = field(default_factory=secrets.token_hex, repr=False)
    """It lets the owner of a short token in while someone is guessing, until a restart."""
    token_guesses: GuessLimit = field(default_factory=GuessLimit)
    feed_guesses: GuessLimit = field(default_factory=GuessLimit)
    """Counted apart, so that a feed reader with old addresses keeps nobody from signing in."""


def server() -> Server:
    found: Server = current_app.extensions[EXTENSION]
    return found


def is_for_programs() -> bool:
    """Whether the request is for the API, and not for a page."""
    return f"{request.path}/".startswith(("/api/", "/health/", "/metrics/"))
