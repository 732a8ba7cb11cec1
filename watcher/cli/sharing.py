"""`watcher check-sharing`."""

from __future__ import annotations

import click

from watcher.api.jobs import why_not_shareable
from watcher.cli import options
from watcher.report.safety import one_line

_IS_PRIVATE = 1


@click.command("check-sharing")
@click.argument("name", metavar="ID|URL|FILE")
@click.option("--id", "watch_id", help="The id that `watcher run` would be given.")
def check_sharing_command(name: str, watch_id: str | None) -> int:
    """Exit 1 if a watch has private pages and no share_private. Nothing is fetched."""
    reason = why_not_shareable(name, watch_id, db=options.db_to_fill())
    if reason:
        options.emit(f"{one_line(reason)}\n")
    return _IS_PRIVATE if reason else 0
