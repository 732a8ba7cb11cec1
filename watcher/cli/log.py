"""`watcher log`."""

import click

from watcher.api.runs import run_log
from watcher.cli import options, terminal
from watcher.report.safety import printable


@click.command("log")
@click.argument("watch_id", metavar="ID", type=options.watch_named)
@click.option("--run", type=int, metavar="N", help="Which run. Default: the last.")
@options.json_option
def log_command(watch_id: str, run: int | None, as_json: bool) -> None:
    """Show a run's log, with each page that failed and why."""
    lines = run_log(watch_id, run, db=options.db())
    if as_json:
        terminal.emit_array(lines)
        return
    for line in lines:
        where = f" <{line.url}>" if line.url else ""
        terminal.emit(printable(f"{line.at} {line.level.upper():7} {line.message}{where}") + "\n")
