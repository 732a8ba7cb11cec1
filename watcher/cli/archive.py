"""The commands that export, back up, import and prune."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from watcher.api import archive, exporting
from watcher.api.changes import moment
from watcher.api.exporting import ListFormat
from watcher.api.importing import Defaults, Imported, ImportedWatch, import_file
from watcher.cli import next_steps, options, terminal
from watcher.errors import UsageError
from watcher.importing.job import Scope
from watcher.report.safety import one_line
from watcher.utils import count

output_option = click.option(
    "--output", "-o", type=click.Path(), required=True, help="Where to write."
)
force_option = click.option("--force", is_flag=True, help="Replace a file that is there.")


@click.command("export")
@options.optional_id_argument
@output_option
@force_option
@click.option(
    "--format",
    "fmt",
    type=click.Choice(("warc", "markdown", *map(str, ListFormat)), case_sensitive=False),
    help="Default: by the name's ending, and markdown for a folder.",
)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="List only those with this tag.")
def export_command(
    watch_id: str | None, output: str, force: bool, fmt: str | None, tags: tuple[str, ...]
) -> None:
    """Write the list of watches as XLSX, CSV or OPML, or every version as WARC or Markdown."""
    fmt = fmt or _format_of(output)
    if tags and (watch_id or fmt not in list(ListFormat)):
        raise UsageError("--tag picks the watches of a list; give no ID, and a name like list.csv.")
    if fmt in list(ListFormat):
        rows = exporting.list_rows(watch_id, tags, db=options.db())
        exporting.write_list(rows, ListFormat(fmt), Path(output), force=force, db=options.db())
        click.echo(f"Wrote {count(len(rows), 'row')} to {output}.", err=True)
        return
    if fmt == "warc":
        written = archive.export_warc(watch_id, Path(output), force=force, db=options.db())
    else:
        written = archive.export_markdown(watch_id, Path(output), db=options.db())
    click.echo(f"Wrote {count(written, 'version')} to {output}.", err=True)


def _format_of(output: str) -> str:
    path = Path(output)
    if ".warc" in map(str.lower, path.suffixes):
        return "warc"
    if not path.suffix or output.endswith(("/", os.sep)) or path.is_dir():
        return "markdown"
    if path.suffix[1:].lower() in list(ListFormat):
        return path.suffix[1:].lower()
    raise UsageError(
        f"The name {output} does not say what to write; "
        "add --format warc for a WARC file, or --format markdown for a folder. "
        "For the list of watches, end it in .xlsx, .csv or .opml."
    )


@click.command("backup")
@options.optional_id_argument
@output_option
@force_option
def backup_command(watch_id: str | None, output: str, force: bool) -> None:
    """Copy the store, or one watch with its history, even while runs go on."""
    archive.backup(Path(output), watch_id, force=force, db=options.db())
    click.echo(f"Wrote {output}.", err=True)


@click.command("prune")
@options.optional_id_argument
@click.option("--older-than", metavar="WHEN", help="Last seen before then: 90d, 6mo, 1y or a date.")
@click.option("--keep", type=click.IntRange(1, 10**9), metavar="N", help="Keep the N newest.")
@options.dry_run_option
@options.json_option
def prune_command(
    watch_id: str | None, older_than: str | None, keep: int | None, dry_run: bool, as_json: bool
) -> None:
    """Drop the bodies of old versions. References, hashes and proofs stay."""
    before = None if older_than is None else moment(older_than, deletes=True)
    done = archive.prune(watch_id, before, keep, dry_run=dry_run, db=options.db())
    if before:
        click.echo(f"The cut-off: versions last seen before {before}.", err=True)
    if as_json:
        terminal.emit_array(done)
    else:
        verb = "would prune" if dry_run else "pruned"
        for each in done:
            click.echo(f"{each.watch}: {verb} {count(each.versions, 'version')}")
    if not dry_run:
        archive.give_back_space(db=options.db())


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--id", "new_id", help="Another id for the one watch of a backup.")
@click.option(
    "--scope",
    type=click.Choice(list(map(str, Scope)), case_sensitive=False),
    default="page",
    help="Watch each page alone (the default), or with the pages below it.",
)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Add this tag to every row.")
@click.option(
    "--schedule", metavar="WHEN", help="For rows that give none. Default: 1d. Or give off."
)
@options.dry_run_option
@options.json_option
def import_command(
    file: Path,
    new_id: str | None,
    scope: str,
    tags: tuple[str, ...],
    schedule: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add the watches of a list (XLSX, CSV, OPML or text), another monitor or a backup."""
    defaults = Defaults(Scope(scope), tags, schedule)
    found = import_file(file, defaults, new_id=new_id, dry_run=dry_run, db=options.db_to_fill())
    if as_json:
        terminal.emit_array(found)
    else:
        terminal.emit_lines(line for each in found for line in _import_lines(each, dry_run))
    if found and all(each.outcome is Imported.SKIPPED for each in found):
        raise UsageError(f"No job in {file} could be imported; mend what is listed.")
    if not (dry_run or as_json) and any(w.schedule for w in found if w.outcome is Imported.ADDED):
        next_steps.explain_schedules()


def _import_lines(watch: ImportedWatch, dry_run: bool) -> Iterator[str]:
    outcome = "would be added" if dry_run and watch.outcome is Imported.ADDED else watch.outcome
    subject = " ".join(filter(None, (watch.id, watch.url))) or "one entry"
    facts = [
        *(["site"] if watch.scope is Scope.SITE else []),
        *([f"tags {', '.join(watch.tags)}"] if watch.tags else []),
        *([f"schedule {watch.schedule}"] if watch.schedule else []),
    ]
    yield one_line(
        f"{outcome}: {subject}" + (f" ({'; '.join(facts)})" if facts and dry_run else "")
    )
    yield from (f"  not carried over: {one_line(reason)}" for reason in watch.not_carried)
