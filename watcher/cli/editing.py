"""The commands that create, edit and delete watches."""

import sys
from typing import Any

import click

from watcher.api import editing as api
from watcher.api.selection import apply_edits
from watcher.api.watches import fetch_settings, get_watch
from watcher.cli import options, terminal
from watcher.config.secrets import shown_receiver
from watcher.errors import UsageError
from watcher.report.text import dropped_note
from watcher.utils import count


@click.command("create")
@click.argument("url", required=False)
@click.option("--id", help="Its name. Default: made from the URL or the file's name.")
@options.config_option
@options.selector_options
@options.setting_options
def create_command(url: str | None, config: str | None, **flags: Any) -> None:
    """Make a watch and print its id. Also spelt add-site."""
    target = options.pop_target(flags, [url] if url else [])
    settings = options.settings_from(
        {**({"targets": [target]} if target else {"url": url}), **flags}
    )
    if config:
        click.echo(api.create_from_config(config, settings, db=options.db_to_fill()))
    else:
        click.echo(api.create_watch(None, settings, db=options.db_to_fill()).id)


@click.command("edit")
@options.id_argument
@click.option("--url", help="The start address.")
@options.config_option
@options.setting_options
def edit_command(watch_id: str, config: str | None, **flags: Any) -> None:
    """Change the given settings and keep the rest. `--set KEY=` resets one."""
    edits = options.edits_from(config, flags)
    if not edits:
        raise UsageError("Say what to change, as in --max-pages 200 or --config FILE.")
    before = _receivers(watch_id)
    edited = apply_edits(
        [watch_id],
        edits,
        tags=(),
        add_tags=(),
        remove_tags=(),
        db=options.db(),
        from_file=bool(config),
    )[0]
    after = _receivers(watch_id)
    if removed := [shown_receiver(url) for url in before if url not in after]:
        terminal.print_note(
            f"Removed {count(len(removed), 'receiver')}: {', '.join(removed)}. "
            "The list is replaced as a whole, so give --notify for each one to keep."
        )
    if edited.dropped_messages:
        click.echo(dropped_note(watch_id, edited.dropped_messages), err=True)


def _receivers(watch_id: str) -> list[str]:
    entries = fetch_settings(watch_id, db=options.db()).get("notify", ())
    return [entry if isinstance(entry, str) else entry["url"] for entry in entries]


@click.command("delete")
@options.id_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Needed without a terminal.")
def delete_command(watch_id: str, yes: bool) -> None:
    """Delete a watch and all its history."""
    get_watch(watch_id, db=options.db())
    if not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            raise UsageError(
                f"There is no terminal to ask on; add --yes to delete {watch_id} and its history."
            )
        click.confirm(f"Delete {watch_id} and all its history?", abort=True, err=True)
    api.delete_watch(watch_id, db=options.db())
