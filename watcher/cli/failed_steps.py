"""The command that shows the steps that failed."""

from pathlib import Path

import click

from watcher.api import failed_steps as api
from watcher.cli import options, terminal
from watcher.report.safety import printable


@click.command("failed-steps")
@options.id_argument
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Save their screenshots here.",
)
@options.json_option
def failed_steps_command(watch_id: str, output: Path | None, as_json: bool) -> None:
    """Show the steps that failed in the last run."""
    failures, lines = api.list_failed_steps(watch_id, db=options.db()), []
    for each in failures:
        lines.append(f"{each.number}. {each.url}: {each.reason}")
        if output and each.has_screenshot:
            lines.append(
                f"   {api.save_screenshot(watch_id, each.number, output, db=options.db())}"
            )
    if as_json:
        terminal.emit_array(failures)
        return
    if failures and not output:
        lines.append("Add --output FOLDER to save the screenshots.")
    terminal.emit_lines(list(map(printable, lines)) or ["No step failed in the last run."])
