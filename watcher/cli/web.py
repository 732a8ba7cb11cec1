"""`watcher web`."""

from __future__ import annotations

import logging
import os
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import click

from watcher.api.watches import open_store_at
from watcher.cli import options
from watcher.errors import UsageError
from watcher.extras import require

if TYPE_CHECKING:
    from watcher.web.context import Server

# Each browser that follows a run holds a thread.
THREADS = 32
# The app has a lower limit of its own, which it refuses in JSON.
MAX_BUFFERED_BYTES = 20_000_000


@click.command("web")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="The port to listen on.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    envvar="WATCHER_HOSTS",
    metavar="NAME",
    help="A name by which the server is reached, as behind a proxy.",
)
@click.option("--allow-private", is_flag=True, help="Let watches made here reach private hosts.")
@click.option("--no-scheduler", is_flag=True, help="Do not run the watches that are due.")
@click.option(
    "--max-runs", type=click.IntRange(1, 64), default=4, show_default=True, help="Runs at once."
)
def web_command(
    host: str,
    port: int,
    allowed_hosts: tuple[str, ...],
    allow_private: bool,
    no_scheduler: bool,
    max_runs: int,
) -> None:
    """Serve the web app and its API, and run the watches that are due."""
    require("web", "The web app")
    from waitress.server import create_server

    from watcher.web.app import create_app
    from watcher.web.context import Server
    from watcher.web.credentials import stored_token
    from watcher.web.runner import Runner, start_scheduler

    logging.basicConfig(level=logging.INFO if options.is_verbose() else logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    db = open_store_at(options.db_to_fill())
    given_token = os.environ.get("WATCHER_TOKEN", "").strip()
    token = given_token or stored_token(db)
    runner = Runner(db, max_runs)
    names = tuple(name.strip() for each in allowed_hosts for name in each.split(","))
    served = Server(db, runner, token, host, names, allow_private, not no_scheduler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        listener = running.enter_context(_listen(host, port))
        server = create_server(
            create_app(served),
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_BUFFERED_BYTES,
            clear_untrusted_proxy_headers=False,
            ident="watcher",
        )
        running.callback(runner.stop)
        if not no_scheduler:
            running.callback(start_scheduler(runner, db).shutdown)
        _stop_on_signals(runner.close)
        _announce(served, listener.getsockname()[1], is_generated=not given_token)
        server.run()


def _announce(served: Server, port: int, *, is_generated: bool) -> None:
    """A token that the operator gave is never printed."""
    from watcher.web.credentials import LONG_TOKEN, token_path

    # A browser cannot open the address that stands for all addresses.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(served.host, served.host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/watch"
    lines = [f"watcher is at {address}"]
    if len(served.token) < LONG_TOKEN:
        lines += [
            f"The token has under {LONG_TOKEN} characters, so it is refused while someone guesses.",
            f"This link signs you in even then: {address}?token={served.spare_token}",
        ]
    elif is_generated:
        if not _logs_to_the_journal():
            lines.append(f"Sign in with this link: {address}?{urlencode({'token': served.token})}")
        lines.append(f"The token is kept in {token_path(served.db)}")
    click.echo("\n".join(lines), err=True)


def _logs_to_the_journal() -> bool:
    """Other users read systemd's journal. A terminal may inherit the variable, so it is checked."""
    if not (stream := os.environ.get("JOURNAL_STREAM")):
        return False
    stderr = os.fstat(2)
    return stream == f"{stderr.st_dev}:{stderr.st_ino}"


def _stop_on_signals(cancel_runs: Callable[[], None]) -> None:
    def stop(*_: object) -> None:
        # First, since waitress waits for the requests that follow those runs.
        cancel_runs()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise UsageError(
            f"Cannot listen on {host}:{port} ({reason}); choose another --host or --port."
        ) from error
