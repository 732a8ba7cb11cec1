"""`watcher notify`."""

import click

from watcher.api.notifications import send_trial, send_waiting, signing_secret
from watcher.cli import options, terminal
from watcher.errors import ExitCode, UsageError
from watcher.report.records import json_text


@click.command("notify")
@options.optional_id_argument
@click.option("--test", "is_trial", is_flag=True, help="Send each receiver a trial message.")
@click.option("--show-secret", is_flag=True, help="Print the secret that signs for webhooks.")
@options.json_option
def notify_command(watch_id: str | None, is_trial: bool, show_secret: bool, as_json: bool) -> int:
    """Send the messages that wait, or a trial."""
    if is_trial and show_secret:
        raise UsageError("--test and --show-secret do different things; give one of them.")
    if not is_trial and not show_secret:
        return _send_waiting(watch_id, as_json)
    if not watch_id:
        flag = "--test" if is_trial else "--show-secret"
        raise UsageError(f"{flag} is for one watch; give its id, as in `watcher notify ID {flag}`.")
    if is_trial:
        return _send_trial(watch_id, as_json)
    secret = signing_secret(watch_id, db=options.db())
    terminal.emit((json_text({"watch": watch_id, "secret": secret}) if as_json else secret) + "\n")
    return ExitCode.OK


def _send_trial(watch_id: str, as_json: bool) -> ExitCode:
    deliveries = send_trial(watch_id, db=options.db())
    for each in deliveries:
        line = f"{each.receiver}: {'delivered' if each.delivered else 'not delivered'}"
        _print_result(json_text(each) if as_json else line, each.error)
    return ExitCode.OK if all(each.delivered for each in deliveries) else ExitCode.FAILED


def _send_waiting(watch_id: str | None, as_json: bool) -> ExitCode:
    backlogs = []
    for each in send_waiting(watch_id, db=options.db()):
        backlogs.append(each)
        line = f"{each.watch}: {each.receiver}: {each.sent} sent, {each.waiting} waiting"
        if each.shortened:
            line += f"; {each.shortened} sent in a short form"
        _print_result(json_text(each) if as_json else line, each.error)
    if not backlogs:
        click.echo("No message waits.", err=True)
    return ExitCode.FAILED if any(each.waiting for each in backlogs) else ExitCode.OK


def _print_result(line: str, error: str | None) -> None:
    terminal.emit(line + "\n")
    if error:
        click.echo(error, err=True)
