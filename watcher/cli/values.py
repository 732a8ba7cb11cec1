"""The command that prints the history of prices, stock and numbers."""

import click

from watcher.api.values import NO_VALUES, list_values
from watcher.cli import options, terminal
from watcher.report.safety import shown_url
from watcher.report.values import shown_value, values_csv


@click.command("values", params=[options.format_option(("text", "json", "csv"))])
@options.id_argument
@click.argument("url", required=False)
@click.option("--target", metavar="ID", help="Only this target, given by its id or its label.")
@options.json_option
def values_command(
    watch_id: str, url: str | None, target: str | None, fmt: str, as_json: bool
) -> None:
    """Print the history of prices, stock and targets' numbers, oldest first."""
    rows = list_values(watch_id, url, target=target, db=options.db())
    if as_json or fmt == "json":
        terminal.emit_array(rows)
    elif fmt == "csv":
        terminal.emit(values_csv(rows))
    elif rows:
        terminal.print_table(
            ("AT", "PRODUCT", "VALUE", "URL"),
            ((row.at, row.product, shown_value(row), shown_url(row.url)) for row in rows),
        )
    if not rows:
        terminal.print_note(NO_VALUES)
