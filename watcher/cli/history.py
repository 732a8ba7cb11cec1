"""`watcher history` and `watcher diff`."""

import sys

import click

from watcher.api import versions as api
from watcher.api.changes import latest_changes
from watcher.cli import options, terminal
from watcher.errors import ExitCode
from watcher.report.safety import printable

target_option = click.option(
    "--target", metavar="ID", help="Which target on the page, or its label."
)


@click.command("history")
@click.argument("watch_id", metavar="ID", type=options.watch_named)
@click.argument("url")
@click.argument("version", required=False)
@click.option("--raw", is_flag=True, help="Print the bytes that were served, not Markdown.")
@target_option
@options.json_option
def history_command(
    watch_id: str, url: str, version: str | None, raw: bool, target: str | None, as_json: bool
) -> None:
    """List a page's versions, or print one, given by its number or by a time."""
    name = api.PageName(watch_id, url, target)
    if version or raw:
        data = api.read_version(name, version, raw=raw, db=options.db())
        if raw and not sys.stdout.isatty():
            sys.stdout.buffer.write(data)
        else:
            terminal.emit(printable(data.decode(errors="replace")))
        return
    found = api.list_versions(name, db=options.db())
    if as_json:
        terminal.emit_array(found)
        return
    terminal.print_table(
        ("VERSION", "CAPTURED", "LAST SEEN", "RUN", "SHA-256", "PROOF", "TITLE", "NOTES"),
        (
            (
                *(str(v.number), v.captured_at, v.last_seen, str(v.run), v.sha256[:12]),
                *(v.proof, v.title, _notes(v)),
            )
            for v in found
        ),
    )


def _notes(version: api.PageVersion) -> str:
    held_back = "held-back edit" if version.held_back else ""
    ipfs = version.ipfs_cid and f"ipfs://{version.ipfs_cid}"
    snapshot = version.archivebox and f"{version.archivebox} (taken {version.archivebox_at})"
    return " ".join(filter(None, ("pruned" if version.pruned else "", held_back, ipfs, snapshot)))


@click.command("diff")
@click.argument("watch_id", metavar="ID", type=options.watch_named)
@click.argument("url", required=False)
@click.option("--from", "start", metavar="WHEN", help="A run (with URL, a version), date or age.")
@click.option("--to", "end", metavar="WHEN", help="The same. Default: the newest.")
@click.option("--fail-on-change", is_flag=True, help="Exit 1 when there is a difference.")
@target_option
@options.json_option
def diff_command(
    watch_id: str,
    url: str | None,
    start: str | None,
    end: str | None,
    fail_on_change: bool,
    target: str | None,
    as_json: bool,
) -> int:
    """Compare a site between two runs, or two versions of a page.

    With ID alone, shows the changes of the last run that found any.
    """
    db = options.db()
    if url:
        found = api.diff_page(api.PageName(watch_id, url, target), start, end, db=db)
    elif start or end:
        found = api.diff_site(watch_id, start, end, db=db)
    else:
        found = latest_changes(watch_id, db=db)
    if as_json:
        terminal.emit_array(found)
    else:
        terminal.print_changes(found)
    return ExitCode.CHANGED if fail_on_change and found else ExitCode.OK
