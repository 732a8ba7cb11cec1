"""A change and its parts are one entry for people."""

import json

import pytest

from tests.report.samples import INFO, SITE, change, summary
from watcher import create_watch
from watcher.api.changes import render_changes
from watcher.history.matching import mentioning
from watcher.records import ChangeKind
from watcher.report.text import summary_line
from watcher.store.database import Store

NOTICE = change(1, "", "Exams start in May.", kind=ChangeKind.ADDED, title="Timetable")
PARTS = [
    change(
        n, "", f"Row {n} of the syllabus", url=f"{SITE}{n}", title=f"List {n}", part_of=NOTICE.id
    )
    for n in range(2, 14)
]


@pytest.mark.parametrize("fmt", ["text", "md", "atom", "rss"])
def test_an_entry_names_and_links_its_parts_without_their_text(fmt):
    shown = render_changes(INFO, [NOTICE, *PARTS], fmt)
    assert all(each in shown for each in ("12 parts", "List 2", f"{SITE}2", "and 2 more parts"))
    assert "syllabus" not in shown


@pytest.mark.parametrize("fmt", ["text", "md"])
def test_parts_are_shown_in_full_on_request_or_without_their_parent(fmt):
    assert render_changes(INFO, [NOTICE, *PARTS], fmt, parts=True).count("syllabus") == 2 * 12
    assert render_changes(INFO, PARTS, fmt).count("syllabus") == 2 * 12


def test_people_count_entries_and_programs_get_every_change():
    assert summary_line(summary([NOTICE, *PARTS])).startswith("uni: 1 change (1 added);")
    assert len(json.loads(render_changes(INFO, [NOTICE, *PARTS], "json"))) == 13
    [item] = json.loads(render_changes(INFO, [NOTICE, *PARTS], "jsonfeed"))["items"]
    assert [part["part_of"] for part in item["_watcher"]["parts"]] == [NOTICE.id] * 12


def test_a_word_in_a_part_finds_the_whole_entry(tmp_path):
    create_watch(SITE, {"id": "uni"}, db=tmp_path / "store.db")
    with Store(tmp_path / "store.db") as store:
        assert mentioning(store, [change(20), NOTICE, *PARTS], ["syllabus"]) == [NOTICE, *PARTS]
