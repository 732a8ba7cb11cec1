"""The command that compares two sites."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from watcher.api.sites import compare_sites
from watcher.cli import options, terminal
from watcher.errors import UsageError
from watcher.records.sites import FailOn, SiteComparison
from watcher.report import sites as report
from watcher.report.records import json_text
from watcher.report.sites_html import comparison_html

_FORMATS: dict[str, Callable[[SiteComparison], str]] = {
    "text": report.comparison_text,
    "md": report.comparison_markdown,
    "json": lambda comparison: f"{json_text(comparison)}\n",
    "html": comparison_html,
}


def _header_option(flag: str, purpose: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar="'NAME: VALUE'", help=purpose)


@click.command("compare")
@click.argument("a", metavar="URL_A")
@click.argument("b", metavar="URL_B")
@click.option(
    "--format",
    "fmt",
    type=click.Choice(tuple(_FORMATS), case_sensitive=False),
    help="Default: by the ending of --output, or else text.",
)
@click.option(
    "--fail-on",
    type=click.Choice(("any", "structural"), case_sensitive=False),
    help="Exit 1 on any change, or on a lost page, a new redirect or a changed field.",
)
@click.option("--expect-noindex", is_flag=True, help="B hides from search engines on purpose.")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, writable=True),
    default="-",
    help="Write to this file.",
)
@click.option(
    "--report-dir",
    metavar="DIR",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="Also write report.html, report.md and report.json here.",
)
@_header_option("--header", "Send it to both sites.")
@_header_option("--header-a", "Send it to A alone.")
@_header_option("--header-b", "Send it to B alone.")
@options.json_option
@options.config_option
@options.limit_options
@options.include_option
@options.noise_options
def compare_command(
    a: str,
    b: str,
    fmt: str | None,
    fail_on: FailOn | None,
    expect_noindex: bool,
    output: str,
    report_dir: Path | None,
    as_json: bool,
    config: str | None,
    **flags: Any,
) -> int:
    """Tell what would change if site A became site B. Nothing is stored.

    Each is a web address or a folder of built files.
    """
    both, for_a, for_b = (_headers(flags.pop(name)) for name in ("header", "header_a", "header_b"))
    settings = {k: v for edit in options.edits_from(config, flags) for k, v in edit.items()}
    with terminal.progress() as update_bar:
        found = compare_sites(
            a,
            b,
            settings,
            headers_a=both | for_a,
            headers_b=both | for_b,
            expect_noindex=expect_noindex,
            on_event=update_bar,
        )
    fmt = "json" if as_json else fmt or options.format_for(output, _FORMATS)
    if output != "-":
        _write(Path(output), _FORMATS[fmt](found))
        terminal.print_note(f"Wrote {output}: {report.outcome(found)}; {report.coverage(found)}.")
    elif fmt == "text":
        terminal.print_rows(report.comparison_rows(found))
    else:
        terminal.emit(_FORMATS[fmt](found))
    if report_dir:
        for each in ("html", "md", "json"):
            _write(report_dir / f"report.{each}", _FORMATS[each](found))
    if found.error and (fmt, output) != ("text", "-"):
        terminal.print_note(found.error)
    return found.exit_code(fail_on)


def _headers(lines: Sequence[str]) -> dict[str, str]:
    parts = [line.partition(":") for line in lines]
    if not all(colon for _, colon, _ in parts):
        # The line is not shown, since it may be a secret.
        raise UsageError("A header needs a colon, as in --header 'X-Token: ${TOKEN}'.")
    return {name.strip().lower(): value.strip() for name, _, value in parts}


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); name another file."
        ) from error
