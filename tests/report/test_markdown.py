import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.report.samples import ODD, SITE, backfill, change, everywhere, summary
from watcher.records import StoppedBy
from watcher.report.markdown import changes_markdown, run_markdown

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rendered(markdown):
    return LexborHTMLParser(GITHUB.render(markdown))


def test_the_report_tells_coverage_warnings_and_changes():
    changes = [change(), *backfill(range(2, 42))]
    report = run_markdown(summary(changes, pages_failed=1, beyond_cap=9, warnings=["Bad map."]))
    assert "198 pages read, 1 failed, 9 beyond the page limit" in report
    assert "**Warning:** Bad map." in report
    assert f"[Tuition: The fee is 40 → 45 a term]({SITE}fees)" in report
    assert "> The fee is 45 a term." in report
    assert "40 older pages" in report
    assert "/old/" not in report


def test_a_baseline_says_so():
    assert run_markdown(summary(baseline=True)).startswith("# uni: baseline taken")


@pytest.mark.parametrize("members", [{"error": "No reply."}, {"stopped_by": StoppedBy.CANCELLED}])
@pytest.mark.parametrize("limit", [30, 60_000])
def test_a_failed_run_never_reads_as_quiet(members, limit):
    report = run_markdown(summary(**members), limit)
    assert "run failed" in report
    assert "no changes" not in report.lower()


@pytest.mark.parametrize("limit", [200, 1000, 4096, 60_000])
def test_a_long_report_fits_and_accounts_for_every_change(limit):
    report = run_markdown(summary(change(n) for n in range(3000)), limit)
    assert len(report) <= limit
    left_out = re.search(r"Left out to fit: .*?([\d,]+) more changes", report)
    assert report.count("40 → 45") + int(left_out[1].replace(",", "")) == 3000


def test_one_huge_change_is_shortened_not_dropped():
    report = run_markdown(summary([change(after="Exams " * 9000)]), 1000)
    assert len(report) <= 1000
    assert "Exams" in report


def test_page_text_mentions_nobody_and_holds_no_tag():
    text = f"@octocat &#64;team \\#12 o/r#3 GH-4 <img src=x> {ODD}"
    report = run_markdown(summary([everywhere(text)], error=text, warnings=[text]))
    page = rendered(report.encode().decode())
    assert not page.css("img")
    assert not re.search(r"@\w|#\d|GH-\d", page.text())
    assert "octocat" in page.text()


def test_a_link_to_an_issue_leaves_no_note_on_it():
    markdown = changes_markdown([change(after="[Bug](https://github.com/o/r/issues/1)")])
    assert "(https://redirect.github.com/o/r/issues/1)" in markdown


@settings(derandomize=True, deadline=None)
@given(st.text("a1 .)(*_`[]<>#-+=!|\\~&;:$", min_size=1).filter(str.strip))
def test_raw_text_is_shown_as_it_is(text):
    fields = {"title": {"before": "", "after": text}}
    found = change(headline=" ".join(text.split()), title="", note=text, fields=fields, sections=[])
    page = rendered(changes_markdown([found]))
    for place in ("h2 a", "h2 + p", "blockquote > p"):
        assert page.css_first(place).text().replace("\u2060", "") == " ".join(text.split())
