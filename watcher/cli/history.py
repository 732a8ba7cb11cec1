"""The commands that list, compare and search stored versions."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from watcher.api import versions as api
from watcher.api.search import search
from watcher.cli import options, terminal
from watcher.errors import UsageError
from watcher.report.safety import one_line, printable, shown_url
from watcher.report.text import Piece, Row
from watcher.search.results import SearchHit, SearchResult
from watcher.utils import count

_INDENT: Piece = ("  ", "plain")
_FACETS_SHOWN = 12
_SPANS_SHOWN = 5

target_option = click.option(
    "--target", metavar="ID", help="Which target on the page, or its label."
)


@click.command("history")
@options.id_argument
@click.argument("url")
@click.argument("version", required=False)
@click.option("--raw", is_flag=True, help="Print the bytes that were served, not Markdown.")
@click.option("--screenshot", is_flag=True, help="Print its screenshot, as a PNG.")
@target_option
@options.json_option
def history_command(
    watch_id: str,
    url: str,
    version: str | None,
    raw: bool,
    screenshot: bool,
    target: str | None,
    as_json: bool,
) -> None:
    """List a page's versions, or print one, given by its number or by a time."""
    name = api.PageName(watch_id, url, target)
    if screenshot:
        if raw or as_json or sys.stdout.isatty():
            raise UsageError("A screenshot is a PNG; use `--screenshot > FILE.png` by itself.")
        sys.stdout.buffer.write(api.read_screenshot(name, version, db=options.db()))
        return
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
    columns = ("VERSION", "CAPTURED", "LAST SEEN", "RUN", "SHA-256", "PROOF", "TITLE", "NOTES")
    terminal.print_table(columns, (row for version in found for row in _timeline_rows(version)))


def _timeline_rows(v: api.PageVersion) -> Iterator[tuple[str, ...]]:
    yield (
        *(str(v.number), v.captured_at, v.last_seen, str(v.run), v.sha256[:12]),
        *(v.proof, v.title, _notes(v)),
    )
    for event in v.events:
        what = f"moved to {shown_url(event.to)}" if event.to else event.kind
        yield "-", event.at, "", str(event.run), "", "", "", what


def _notes(version: api.PageVersion) -> str:
    held_back = "held-back edit" if version.held_back else ""
    ipfs = version.ipfs_cid and f"ipfs://{version.ipfs_cid}"
    snapshot = version.archivebox and f"{version.archivebox} (taken {version.archivebox_at})"
    return " ".join(filter(None, ("pruned" if version.pruned else "", held_back, ipfs, snapshot)))


@click.command("search")
@click.argument("words", metavar="QUERY...", nargs=-1, required=True)
@click.option("--watch", metavar="ID", type=options.watch_named, help="Only this watch.")
@click.option(
    "--since", metavar="WHEN", help="On the page since then: an age like 7d, or a UTC date."
)
@click.option("--until", metavar="WHEN", help="On the page by then.")
@click.option("--limit", type=click.IntRange(0), default=20, metavar="N", help="Default: 20 pages.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Skip the first N.")
@options.json_option
def search_command(
    words: tuple[str, ...], watch: str | None, offset: int, as_json: bool, **filters: Any
) -> None:
    """Find what pages say, or once said.

    A page must hold every word. Write '"a phrase"' in double quotes and 'a prefix*' with a
    star. Put -- before a query that starts with a dash.
    """
    query, db = " ".join(words), options.db(or_empty=as_json and not watch)
    result = search(query, watch=watch, offset=offset, **filters, db=db)
    if as_json:
        terminal.emit_json(result)
    else:
        terminal.print_rows(_search_rows(result, offset))
    if result.unsearched:
        click.echo(
            f"{count(result.unsearched, 'version')} could not be indexed and searched; "
            "the watch's next run will index what is missing.",
            err=True,
        )


def _search_rows(result: SearchResult, offset: int) -> Iterator[Row]:
    for hit in result.hits:
        yield Row([(hit.title or shown_url(hit.url), "title")])
        yield Row([(shown_url(hit.url), "heading")], _INDENT)
        parts = hit.snippet_parts()
        yield Row([(text, "notice" if found else "plain") for text, found in parts], _INDENT)
        yield Row(_when_seen(hit), _INDENT)
        yield Row()
    if not result.total:
        yield Row([("No page matches.", "plain")])
        return
    line = f"{count(result.total, 'page')} found"
    if result.hits and len(result.hits) < result.total:
        line += f"; these are {offset + 1} to {offset + len(result.hits)} (see --limit, --offset)"
    yield Row([(f"{line}.", "title")])
    watches, months = list(result.facets.watch.items()), list(result.facets.month.items())
    yield _facet("By watch", watches)
    yield _facet("By month (UTC)", months[::-1])


def _when_seen(hit: SearchHit) -> list[Piece]:
    days = dict.fromkeys((span.first_seen[:10], span.last_seen[:10]) for span in hit.spans)
    spans = [f"on {first}" if first == last else f"from {first} to {last}" for first, last in days]
    if len(spans) > _SPANS_SHOWN:
        spans[1:-1] = [f"{len(spans) - 2} more times"]
    dates = f"{' and '.join(spans)} (UTC)"
    return [
        (f"{one_line(hit.watch)}: seen {dates} in {count(hit.versions, 'version')}; ", "faint"),
        ("still there", "added") if hit.current else ("no longer there", "removed"),
    ]


def _facet(name: str, counts: list[tuple[str, int]]) -> Row:
    shown = [f"{one_line(value)} ({pages})" for value, pages in counts[:_FACETS_SHOWN]]
    if len(counts) > _FACETS_SHOWN:
        shown.append(f"and {len(counts) - _FACETS_SHOWN} more")
    return Row([(", ".join(shown), "faint")], (f"{name}: ", "faint"))
