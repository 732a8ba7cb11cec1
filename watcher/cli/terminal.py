"""Output: data as UTF-8, and text for a person, in colour only on a terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO
from unicodedata import category, east_asian_width

import click

from watcher.records import Change, Event, Summary
from watcher.report.records import json_array, json_text
from watcher.report.safety import one_line, printable, shown_url
from watcher.report.text import Role, Row, history_rows, summary_rows

if TYPE_CHECKING:
    from rich.console import Console

_STYLES: dict[Role, str] = {
    "plain": "",
    "faint": "dim",
    "title": "bold",
    "heading": "cyan",
    "good": "bold green",
    "notice": "bold yellow",
    "bad": "bold red",
    "removed": "red",
    "added": "green",
}


def emit(text: str) -> None:
    """Data is UTF-8 whatever the locale, which under cron is often ASCII."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()


def emit_lines(lines: Iterable[str]) -> None:
    emit("".join(f"{line}\n" for line in lines))


def emit_json(value: object, indent: int | None = None) -> None:
    emit_lines([json_text(value, indent)])


def emit_array(records: Iterable[object]) -> None:
    emit("".join(json_array(records)))


def print_note(message: str) -> None:
    """Warnings and errors go to stderr, so that they never mix with data."""
    click.echo(printable(message), err=True)


def print_summary(summary: Summary) -> None:
    print_rows(summary_rows(summary))


def print_changes(changes: Sequence[Change], *, parts: bool = False) -> None:
    print_rows(history_rows(changes, parts=parts))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Nothing is cut off: a terminal folds long cells, and a pipe gets a line for each row."""
    cells = [[_writable(one_line(cell), sys.stdout) for cell in row] for row in (columns, *rows)]
    if _is_colourful():
        _print_rich_table(cells[0], cells[1:])
        return
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell + " " * (size - _width(cell)) for cell, size in zip(row, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


@contextmanager
def progress() -> Iterator[Callable[[Event], None]]:
    """A listener that draws a bar on stderr. The bar is erased at the end, so print afterwards."""
    if not _is_terminal(sys.stderr):
        yield lambda _: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
    from rich.table import Column

    def update(event: Event) -> None:
        if event.type != "page":
            return
        name = _writable(one_line(event.data["watch"], 30), sys.stderr)
        url = _writable(shown_url(event.data["url"]), sys.stderr)
        done, total = event.data["done"], event.data["total"]
        (task,) = display.task_ids or [display.add_task(name, total=None, url=url)]
        # The total counts only the pages in sight, so reaching it does not mean the end.
        known = total if done < total else None
        display.update(task, description=name, completed=done, total=known, url=url)

    rest_of_line = Column(ratio=1, no_wrap=True, overflow="ellipsis")
    with Progress(
        TextColumn("{task.description}", style="bold", markup=False),
        BarColumn(bar_width=24, complete_style="cyan", finished_style="cyan"),
        MofNCompleteColumn(),
        TextColumn("{task.fields[url]}", style="dim", markup=False, table_column=rest_of_line),
        console=_console(sys.stderr),
        transient=True,
        expand=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as display:
        yield update


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _is_colourful() -> bool:
    return _is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _writable(text: str, stream: TextIO) -> str:
    """A stream that is not UTF-8 shows "?" for what it cannot hold, rather than failing."""
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (char for char in text if category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in spacing)


def print_rows(rows: Iterable[Row]) -> None:
    if not _is_colourful():
        for row in rows:
            print(_writable(row.text, sys.stdout))
        return
    from rich.text import Text

    console = _console(sys.stdout)
    for row in rows:
        margin = Text.assemble((row.margin[0], _STYLES[row.margin[1]]))
        body = Text.assemble(
            *((_writable(text, sys.stdout), _STYLES[role]) for text, role in row.pieces)
        )
        # A word too long for the line, such as an address, stays whole so that it can be copied.
        room = max(console.width - len(margin), 20)
        for index, line in enumerate(body.divide(_line_starts(body.plain, room))):
            line.rstrip()
            console.print(
                Text(" " * len(margin)) + line if index else margin + line, soft_wrap=True
            )


def _line_starts(text: str, room: int) -> Iterator[int]:
    used = 0
    for word in re.finditer(r"\S+\s*|\s+", text):
        if used and used + _width(word[0].rstrip()) > room:
            yield word.start()
            used = 0
        used += _width(word[0])


def _print_rich_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    headers = (Column(Text(name), overflow="fold") for name in columns)
    table = Table(*headers, box=None, pad_edge=False, header_style="bold")
    for row in rows:
        table.add_row(*map(Text, row))
    _console(sys.stdout).print(table)
