"""The command that marks changes as read."""

from typing import Any

import click

from watcher.api.review import review_changes
from watcher.cli import options, terminal
from watcher.utils import count


@click.command("review")
@click.argument("ids", metavar="[CHANGE_ID]...", nargs=-1)
@click.option("--all", is_flag=True, help="Every unread change.")
@click.option("--note", metavar="TEXT", help="Keep this note with them.")
@click.option("--undo", is_flag=True, help="Mark them as unread, and drop their notes.")
@click.option("--watch", metavar="ID", type=options.watch_named, help="Only this watch's.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only watches with this tag.")
@click.option("--through", type=int, metavar="CURSOR", help="None that came after this cursor.")
@options.json_option
def review_command(as_json: bool, undo: bool, **given: Any) -> None:
    """Mark changes as read, each with its parts.

    `watcher changes --unreviewed` shows the ids. The start of an id is enough.
    """
    done = review_changes(**given, undo=undo, db=options.db())
    if as_json:
        terminal.emit_json(done)
    else:
        click.echo(f"Marked {count(done.entries, 'change')} as {'unread' if undo else 'read'}.")
