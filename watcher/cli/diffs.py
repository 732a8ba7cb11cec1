"""The command that compares two runs or two versions."""

from pathlib import Path
from typing import Any

import click

from watcher.api.diffs import diff, save_diff
from watcher.cli import options, terminal
from watcher.cli.history import target_option
from watcher.errors import ExitCode
from watcher.report.records import json_array
from watcher.report.text import changes_text

_FORMATS = ("text", "json", "html")


@click.command("diff")
@options.id_argument
@click.argument("url", required=False)
@click.option("--from", "start", metavar="WHEN", help="A run (with URL, a version), date or age.")
@click.option("--to", "end", metavar="WHEN", help="The same. Default: the newest.")
@click.option(
    "--format",
    "fmt",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="html is a redline that can be mailed. Default: by the ending of --output, or else text.",
)
@click.option("--output", "-o", metavar="FILE", default="-", help="Write to this file.")
@click.option("--force", is_flag=True, help="Replace a file that is no redline.")
@click.option("--fail-on-change", is_flag=True, help="Exit 1 when there is a difference.")
@target_option
@options.json_option
def diff_command(
    fmt: str | None, output: str, force: bool, fail_on_change: bool, as_json: bool, **which: Any
) -> int:
    """Compare a site between two runs, or two versions of a page.

    With ID alone, shows the changes of the last run that found any.
    """
    found = diff(**which, db=options.db())
    fmt = "json" if as_json else fmt or options.format_for(output, _FORMATS)
    render = {
        "text": lambda: changes_text(found.changes),
        "json": lambda: "".join(json_array(found.changes)),
        "html": found.html,
    }[fmt]
    if output != "-":
        save_diff(found.watch_id, render(), Path(output), force=force, db=options.db())
        terminal.print_note(f"Wrote {output}.")
    elif fmt == "text":
        terminal.print_changes(found.changes)
    else:
        terminal.emit(render())
    return ExitCode.CHANGED if fail_on_change and found.changes else ExitCode.OK
