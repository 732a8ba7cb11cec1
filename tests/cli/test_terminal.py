import io
import sys

import pytest

from tests.report.samples import SITE, change, summary
from watcher.cli.terminal import print_changes, print_summary, print_table, progress
from watcher.records import Event
from watcher.report.text import summary_text


def page_event(url):
    return Event("page", {"watch": "uni", "done": 1, "total": 2, "url": url})


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def attach(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.delenv("NO_COLOR", raising=False)

    def attach(name):
        monkeypatch.setattr(sys, name, Terminal())
        return getattr(sys, name)

    return attach


def test_a_pipe_gets_plain_text_and_no_bar(capsys):
    with progress() as update:
        update(page_event(SITE))
    print_summary(summary([change()]))
    assert capsys.readouterr() == (summary_text(summary([change()])), "")


def test_a_terminal_gets_coloured_words_and_whole_addresses(attach):
    screen = attach("stdout")
    print_changes([change(title="[red]Fees[/] :smile:\x1b[2J", url=SITE + "x" * 80)])
    for shown in ("\x1b[31m40\x1b[0m", "\x1b[32m45\x1b[0m", "[red]Fees[/] :smile:", "x" * 80):
        assert shown in screen.getvalue()
    assert "\x1b[2J" not in screen.getvalue()


def test_no_color_gets_plain_text(attach, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    screen = attach("stdout")
    print_summary(summary([change()]))
    assert screen.getvalue() == summary_text(summary([change()]))


def test_an_ascii_stream_is_not_an_error(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    print_changes([change(title="Café")])
    assert b"Caf?" in stream.buffer.getvalue()


def test_a_piped_table_is_aligned_and_whole(capsys):
    print_table(["ID", "URL"], [["日本", "x" * 300], ["a\nb", ""]])
    assert capsys.readouterr().out == f"ID    URL\n日本  {'x' * 300}\na b\n"


def test_tables_and_the_bar_show_markup_as_text(attach):
    screen, errors = attach("stdout"), attach("stderr")
    print_table(["Title"], [["[/bold]"]])
    with progress() as update:
        update(page_event("[/bold]"))
    assert "[/bold]" in screen.getvalue()
    assert "[/bold]" in errors.getvalue()
