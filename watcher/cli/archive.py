"""The commands that export, back up and prune versions."""

import os
from pathlib import Path

import click

from watcher.api import archive
from watcher.cli import options, terminal
from watcher.errors import UsageError
from watcher.utils import count

output_option = click.option(
    "--output", "-o", type=click.Path(), required=True, help="Where to write."
)
force_option = click.option("--force", is_flag=True, help="Replace a file that is there.")


@click.command("export")
@click.argument("watch_id", metavar="[ID]", required=False, type=options.watch_named)
@output_option
@force_option
@click.option(
    "--format",
    "fmt",
    type=click.Choice(("warc", "markdown"), case_sensitive=False),
    help="Default: warc for a name with .warc in it, and markdown for a folder.",
)
def export_command(watch_id: str | None, output: str, force: bool, fmt: str | None) -> None:
    """Write every version as a WARC file or as a folder of Markdown."""
    if (fmt or _format_of(output)) == "warc":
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
    raise UsageError(
        f"The name {output} does not say what to write; "
        "add --format warc for a WARC file, or --format markdown for a folder."
    )


@click.command("backup")
@click.argument("watch_id", metavar="[ID]", required=False, type=options.watch_named)
@output_option
@force_option
def backup_command(watch_id: str | None, output: str, force: bool) -> None:
    """Copy the store, or one watch with its history, even while runs go on."""
    archive.backup(Path(output), watch_id, force=force, db=options.db())
    click.echo(f"Wrote {output}.", err=True)


@click.command("prune")
@click.argument("watch_id", metavar="[ID]", required=False, type=options.watch_named)
@click.option("--older-than", metavar="WHEN", help="Last seen before then: 90d, 6mo, 1y or a date.")
@click.option("--keep", type=click.IntRange(1, 10**9), metavar="N", help="Keep the N newest.")
@options.dry_run_option
@options.json_option
def prune_command(
    watch_id: str | None, older_than: str | None, keep: int | None, dry_run: bool, as_json: bool
) -> None:
    """Drop the bodies of old versions. References, hashes and proofs stay."""
    before = None if older_than is None else archive.cut_off(older_than)
    done = archive.prune(watch_id, older_than=before, keep=keep, dry_run=dry_run, db=options.db())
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
