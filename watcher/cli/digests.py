"""`watcher digest`."""

from collections.abc import Callable
from typing import Any

import click

from watcher.api import digests as api
from watcher.api.digests import Digest, DigestResult
from watcher.cli import options, terminal
from watcher.errors import ExitCode, UsageError
from watcher.utils import count


@click.group("digest")
def digest_command() -> None:
    """Send one message for many watches, on a schedule."""


def _command(name: str) -> Callable[[Callable[..., Any]], click.Command]:
    return lambda function: options.db_option(
        options.verbose_option(digest_command.command(name)(function))
    )


_name_argument = click.argument("name")
_notify_option = click.option(
    "--notify", multiple=True, metavar="URL", help="Send it to this apprise URL or webhook."
)
_tag_option = click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Cover only the watches with this tag."
)
_schedule_option = click.option(
    "--schedule", metavar="WHEN", help="Such as 1d, a cron line or off. At first: 1w."
)


@_command("create")
@_name_argument
@_notify_option
@_tag_option
@_schedule_option
@options.json_option
def create(name: str, as_json: bool, **flags: Any) -> None:
    """Add a digest of the changes from now on."""
    if not flags["notify"]:
        raise UsageError("A digest needs a receiver; give one with --notify URL.")
    given = options.settings_from(flags)
    _print_digest(api.create_digest(name, given, db=options.db_to_fill()), as_json)


@_command("edit")
@_name_argument
@_notify_option
@_tag_option
@_schedule_option
@options.json_option
def edit(name: str, as_json: bool, **flags: Any) -> None:
    """Change a digest, and keep the changes that wait for it."""
    if not (given := options.settings_from(flags)):
        raise UsageError("Say what to change, with --notify, --tag or --schedule.")
    _print_digest(api.edit_digest(name, given, db=options.db()), as_json)


def _print_digest(digest: Digest, as_json: bool) -> None:
    if as_json:
        terminal.emit_json(digest)
    else:
        _print_table([digest])
    if digest.tags and not digest.watches:
        terminal.print_note("No watch has such a tag yet; see `watcher edit ID --tag TAG`.")


@_command("list")
@options.json_option
def list_digests(as_json: bool) -> None:
    """List the digests."""
    found = api.list_digests(db=options.db(or_empty=as_json or not options.db_to_fill()))
    if as_json:
        terminal.emit_array(found)
    elif found:
        _print_table(found)
    else:
        terminal.print_note("There are no digests yet; add one with `watcher digest create`.")


def _print_table(found: list[Digest]) -> None:
    terminal.print_table(
        ("NAME", "RECEIVER", "TAGS", "WATCHES", "WAITING", "LAST SENT", "NEXT DUE"),
        (
            (
                *(each.name, each.receiver, ", ".join(each.tags) or "-"),
                *(str(each.watches), str(each.waiting)),
                *(each.last_sent or "never", each.next_due or "-"),
            )
            for each in found
        ),
    )
    print_problems(found)


def print_problems(found: list[Digest]) -> bool:
    """Returns whether there were any."""
    for each in found:
        if each.problem:
            terminal.print_note(f"The digest {each.name} is not delivered. {each.problem}")
    return any(each.problem for each in found)


@_command("send")
@_name_argument
@click.option("--test", "is_trial", is_flag=True, help="Send a trial message instead.")
@options.json_option
def send(name: str, is_trial: bool, as_json: bool) -> int:
    """Send a digest now. Exit 3 if it is not delivered."""
    result = (api.send_digest_trial if is_trial else api.send_digest)(name, db=options.db())
    if as_json:
        terminal.emit_json(result)
    elif not result.error:
        terminal.emit_lines([f"{name}: {'trial delivered' if is_trial else result.outcome}"])
    return _exit_code(result)


def send_due(quiet: bool) -> ExitCode:
    """For `watcher run --due`, whose stdout is for the runs."""
    code = ExitCode.OK
    for result in api.send_due_digests(db=options.db()):
        if not result.error and (result.shortened or not quiet):
            terminal.print_note(f"The digest {result.digest}: {result.outcome}.")
        code = max(code, _exit_code(result))
    return code


def _exit_code(result: DigestResult) -> ExitCode:
    if not result.error:
        return ExitCode.OK
    terminal.print_note(f"The digest {result.digest} is not delivered. {result.error}")
    return ExitCode.FAILED


@_command("delete")
@_name_argument
def delete(name: str) -> None:
    """Delete a digest. Its watches and their changes stay."""
    if waiting := api.delete_digest(name, db=options.db()):
        terminal.print_note(f"It had not sent {count(waiting, 'change')}; see `watcher changes`.")
    terminal.emit_lines([f"Deleted the digest {name}."])


@_command("secret")
@_name_argument
def secret(name: str) -> None:
    """Print the secret that signs for a digest's webhook."""
    terminal.emit_lines([api.digest_secret(name, db=options.db())])
