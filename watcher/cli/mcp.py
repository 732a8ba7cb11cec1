"""`watcher mcp`."""

import signal

import click

from watcher.api.watches import open_store_at
from watcher.cli import options
from watcher.extras import require


@click.command("mcp")
@click.option("--allow-private", is_flag=True, help="Let watches made here reach private hosts.")
def mcp_command(allow_private: bool) -> None:
    """Serve an agent with the Model Context Protocol, on stdin and stdout."""
    require("mcp", "The MCP server")
    from watcher.mcp.server import Server

    # An exception would wait for the thread that reads stdin. Runs stop when this process ends.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    db = open_store_at(options.db_to_fill())
    Server(db, allow_private=allow_private, verbose=options.is_verbose()).run()
