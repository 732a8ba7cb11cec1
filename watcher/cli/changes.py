"""The commands that show what was found."""

from typing import Any

import click

from watcher.api import changes as api
from watcher.api.changes import CHANGE_FORMATS
from watcher.api.scrapyd_jobs import feed_url
from watcher.api.watches import dispatched_watches, list_pages
from watcher.cli import options, terminal
from watcher.records import PageRow
from watcher.report.records import pages_csv


@click.command("changes", params=[options.format_option(CHANGE_FORMATS)])
@options.optional_id_argument
@options.tag_option()
@click.option("--since", metavar="WHEN", help="An age such as 7d, or a date.")
@click.option("--after", type=int, metavar="CURSOR", help="Only those after this cursor.")
@click.option("--topic", metavar="PATTERN", help="Only targets' changes whose topic matches.")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the first N.")
@click.option("--unreviewed", is_flag=True, help="Only those that nobody has marked as read.")
@click.option("--parts", is_flag=True, help="Also print the parts of each entry in full.")
@options.json_option
def changes_command(
    watch_id: str | None, fmt: str, parts: bool, as_json: bool, **filters: Any
) -> None:
    """Print the changes of one watch or of all, oldest first."""
    fmt = "json" if as_json else fmt
    db = options.db(or_empty=fmt == "json" and not watch_id)
    if fmt == "text":
        terminal.print_changes(api.list_changes(watch_id, **filters, db=db), parts=parts)
    else:
        terminal.emit(api.export_changes(watch_id, fmt, **filters, parts=parts, db=db))
    for each, node in dispatched_watches(tags=filters["tags"], db=db).items():
        if watch_id in (None, each):
            feed = feed_url(node, each)
            terminal.print_note(f"{each} runs on {node}, so its changes are there: {feed}")


@click.command("pages", params=[options.format_option(("text", "json", "csv"))])
@options.id_argument
@click.option("--only-changes", is_flag=True, help="Only those that the last run found changed.")
@options.json_option
def pages_command(watch_id: str, fmt: str, only_changes: bool, as_json: bool) -> None:
    """List a watch's pages, each with its status."""
    rows = list_pages(watch_id, only_changes=only_changes, db=options.db())
    if as_json or fmt == "json":
        terminal.emit_array(rows)
    elif fmt == "csv":
        terminal.emit(pages_csv(rows))
    else:
        terminal.print_table(
            ("STATUS", "URL", "TITLE", "NOTE"),
            ((row.status, row.url, row.title or "", _note(row)) for row in rows),
        )


def _note(row: PageRow) -> str:
    duplicate = row.near_duplicate_of and f"nearly the same as {row.near_duplicate_of}"
    return "; ".join(filter(None, (row.error or row.category, duplicate)))
