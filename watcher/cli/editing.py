"""The commands that create, edit, rename and delete watches."""

import sys
from typing import Any

import click

from watcher.api import editing as api
from watcher.api import selection
from watcher.api.logins import retry_login
from watcher.api.watches import fetch_settings, get_watch, select_watches
from watcher.cli import next_steps, options, terminal
from watcher.config.secrets import shown_receiver
from watcher.errors import UsageError
from watcher.report.text import dropped_note
from watcher.urls import site_of
from watcher.utils import count


@click.command("create")
@click.argument("url", required=False)
@click.option("--id", help="Its name. Default: made from the URL or the file's name.")
@options.tag_option("Give it this tag.")
@options.config_option
@options.selector_options
@options.setting_options
def create_command(url: str | None, config: str | None, **flags: Any) -> None:
    """Make a watch and print its id. Also spelt add-site."""
    target = options.pop_target(flags, [url] if url else [])
    settings = options.settings_from(
        {**({"targets": [target]} if target else {"url": url}), **flags}
    )
    if target and "text" in target:
        from watcher.cli.picking import picked

        target, needs = picked(target, settings, config)
        settings = {**needs, "targets": [target]}
    if config:
        watch_id = api.create_from_config(config, settings, db=options.db_to_fill())
    else:
        watch_id = api.create_watch(None, settings, db=options.db_to_fill()).id
    click.echo(watch_id)
    next_steps.after_create(get_watch(watch_id, db=options.db()))


@click.command("edit")
@options.ids_argument
@options.tag_option("With an ID, add this tag to it. With no ID, edit the watches that have it.")
@click.option("--add-tag", "add", multiple=True, metavar="TAG", help="Add a tag.")
@click.option("--remove-tag", "remove", multiple=True, metavar="TAG", help="Remove a tag.")
@click.option("--url", help="The start address.")
@options.config_option
@options.setting_options
def edit_command(
    watch_ids: tuple[str, ...],
    tags: tuple[str, ...],
    add: tuple[str, ...],
    remove: tuple[str, ...],
    config: str | None,
    **flags: Any,
) -> None:
    """Change the given settings and keep the rest. `--set KEY=` resets one.

    \b
    watcher edit acme --tag vendors       gives acme the tag
    watcher edit --tag vendors --pause    pauses every watch that has it
    """
    edits, db = options.edits_from(config, flags), options.db()
    if watch_ids:
        tags, add = (), (*tags, *add)
    if not (edits or add or remove):
        giving = " To give a watch the tag, name the watch too." * bool(tags)
        raise UsageError(f"Say what to change, as in --max-pages 200 or --config FILE.{giving}")
    old = {watch.id: watch for watch in select_watches(watch_ids, tags=tags, db=db)}
    before = {watch_id: _receivers(watch_id) for watch_id in old}
    edited = selection.apply_edits(
        list(before), edits, add_tags=add, remove_tags=remove, db=db, from_file=bool(config)
    )
    for watch in edited:
        after, whose = _receivers(watch.id), f" of {watch.id}" * (len(edited) > 1)
        if removed := [shown_receiver(url) for url in before[watch.id] if url not in after]:
            terminal.print_note(
                f"Removed {count(len(removed), 'receiver')}{whose}: {', '.join(removed)}. "
                "The list is replaced as a whole, so give --notify for each one to keep."
            )
        opening = "Removed from {}" + whose
        options.tell_dropped_values(old[watch.id].settings, watch.settings, flags, opening)
        if len(edited) == 1 and set(after) - set(before[watch.id]):
            next_steps.after_new_receiver(watch)
        if (was := old[watch.id].url) and watch.url and site_of(was) != site_of(watch.url):
            terminal.print_note(
                f"{watch.id} now watches another host, and its next run may only take a baseline. "
                "To see how two sites differ, use `watcher compare URL_A URL_B`."
            )
        if watch.dropped_messages:
            click.echo(dropped_note(watch.id, watch.dropped_messages), err=True)
    if tags:
        terminal.print_note(f"Edited {count(len(edited), 'watch')}.")
    schedules = ((old[w.id].settings.get("schedule"), w.settings.get("schedule")) for w in edited)
    if any(new and (flags["schedule"] or new != was) for was, new in schedules):
        next_steps.explain_schedules()


def _receivers(watch_id: str) -> list[str]:
    entries = fetch_settings(watch_id, db=options.db()).get("notify", ())
    return [entry if isinstance(entry, str) else entry["url"] for entry in entries]


@click.command("rename")
@options.id_argument
@click.argument("new_id")
def rename_command(watch_id: str, new_id: str) -> None:
    """Give a watch another id. It keeps its history, proofs and feeds."""
    before = get_watch(watch_id, db=options.db())
    after = api.rename_watch(watch_id, new_id, db=options.db())
    if after.feed_dir != before.feed_dir:
        terminal.print_note(f"Its feed folder is now {after.feed_dir}.")


@click.command("retry-login")
@options.id_argument
def retry_login_command(watch_id: str) -> None:
    """Let the next run send a login that was refused, once."""
    retry_login(watch_id, db=options.db())
    click.echo(f"The next run of {watch_id} will try to log in.")


@click.command("delete")
@options.ids_argument
@options.tag_option("Delete the watches with this tag.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Needed without a terminal.")
def delete_command(watch_ids: tuple[str, ...], tags: tuple[str, ...], yes: bool) -> None:
    """Delete watches and all their history."""
    ids = [watch.id for watch in select_watches(watch_ids, tags=tags, db=options.db())]
    names, their = ids[0], "its"
    if len(ids) > 1:
        names, their = f"{count(len(ids), 'watch')} ({', '.join(ids)})", "their"
    if not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            raise UsageError(
                f"There is no terminal to ask on; add --yes to delete {names} and {their} history."
            )
        click.confirm(f"Delete {names} and all {their} history?", abort=True, err=True)
    selection.delete_watches(ids, db=options.db())
    if tags:
        terminal.print_note(f"Deleted {names}.")
