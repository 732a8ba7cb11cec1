import csv
import io
import json
from dataclasses import replace

import pytest

from tests.report.samples import INFO, ODD, SITE, backfill, change, everywhere, summary
from watcher.api.changes import CHANGE_FORMATS, render_changes
from watcher.errors import UsageError
from watcher.records import PageRow, PageStatus
from watcher.report.records import pages_csv
from watcher.report.safety import printable
from watcher.report.text import changes_text, summary_line, summary_text


def test_text_shows_addresses_and_no_markdown_escapes():
    text = changes_text([change(after=f"- [Form \\[2\\]]({SITE}f.pdf) a \\< b \\* c")])
    assert f"  + • Form [2] <{SITE}f.pdf> a < b * c\n" in text
    assert "  - The fee is 40 a term.\n" in text


def test_summary_lines():
    assert summary_line(summary()) == "uni: no changes; 198 pages read"
    assert summary_line(summary([change()])) == "uni: 1 change; 198 pages read"
    assert summary_line(summary(error="Down.", pages_ok=0)) == "uni: run failed; 0 pages read"


def test_a_big_run_is_cut_and_its_backfill_folded():
    text = summary_text(summary(backfill(range(500)) + [change(n) for n in range(120)]))
    assert "/old/" not in text
    assert text.endswith("And 21 more changes; see `watcher changes uni`.\n")


def test_printable_keeps_what_scripts_need():
    assert printable("می\u200cخواهم\tx\r\n\x1b[31my\u202e") == "می\u200cخواهم\tx\ny"


@pytest.mark.parametrize("fmt", CHANGE_FORMATS)
def test_no_format_passes_on_control_characters(fmt):
    odd = replace(everywhere(ODD + " &#27;[2J &#x202e;"), event={"newValue": ODD})
    text = render_changes(INFO, [odd], fmt)
    assert text.endswith("\n")
    assert text.replace("\n", "").replace("\u2060", "").isprintable()


@pytest.mark.parametrize("changes", [[], [change(1), change(2)]])
def test_json_is_the_records(changes):
    assert json.loads(render_changes(INFO, changes, "json")) == [c.to_dict() for c in changes]


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(UsageError, match="text, md, json"):
        render_changes(INFO, [], "pdf")


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\x00=1", '=a,"b"\nc'])
def test_csv_holds_no_formula(title):
    text = pages_csv([PageRow(url=SITE, status=PageStatus.ADDED, title=title)])
    [row] = csv.DictReader(io.StringIO(text))
    assert row["title"] == "'" + title.lstrip("\t\x00")
    assert (row["url"], row["status"], row["error"]) == (SITE, "added", "")
