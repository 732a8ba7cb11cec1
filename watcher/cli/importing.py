"""`watcher import`."""

from collections.abc import Iterator
from pathlib import Path

import click

from watcher.api.importing import Imported, ImportedWatch, import_file
from watcher.cli import options, terminal
from watcher.errors import UsageError
from watcher.report.safety import one_line


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--id", "new_id", help="Another id for the one watch of a backup.")
@options.dry_run_option
@options.json_option
def import_command(file: Path, new_id: str | None, dry_run: bool, as_json: bool) -> None:
    """Add the watches of urlwatch, webchanges, changedetection.io, a list, a CSV or a backup."""
    found = import_file(file, new_id=new_id, dry_run=dry_run, db=options.db_to_fill())
    if as_json:
        terminal.emit_array(found)
    else:
        terminal.emit_lines(line for each in found for line in _lines(each, dry_run))
    if found and all(each.outcome is Imported.SKIPPED for each in found):
        raise UsageError(f"No job in {file} could be imported; mend what is listed.")


def _lines(watch: ImportedWatch, dry_run: bool) -> Iterator[str]:
    outcome = "would be added" if dry_run and watch.outcome is Imported.ADDED else watch.outcome
    subject = " ".join(filter(None, (watch.id, watch.url))) or "one entry"
    yield f"{outcome}: {one_line(subject)}"
    yield from (f"  not carried over: {one_line(reason)}" for reason in watch.not_carried)
