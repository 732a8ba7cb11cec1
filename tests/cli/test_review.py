import re

import pytest

from tests.support.changes import add_change
from tests.support.site import page
from watcher import UsageError, edit_watch, export_changes, get_watch, list_changes, review_changes


def unread(watcher):
    return [change.title for change in list_changes(unreviewed=True, db=watcher.db)]


def notes(watcher):
    return [change.review_note for change in list_changes(db=watcher.db)]


def test_the_id_that_a_run_prints_serves_review_and_ignore(watcher, site):
    site["/"] = page("Hall", "<p>Seats left: 12</p>")
    watcher.baseline(site.url())
    site["/"] = page("Hall", "<p>Seats left: 9</p>")
    (short,) = re.findall(r"\bid (\w{8})\)", watcher("run", "w").out)
    (before,) = watcher("changes", "--unreviewed", "--json").json
    assert (before["reviewed_at"], before["review_note"]) == (None, None)

    assert watcher("review", short, "--note", "Fine").out == "Marked 1 change as read.\n"
    assert re.search(rf"id {short}\).*Reviewed \S+: Fine", watcher("changes").out, re.DOTALL)
    assert watcher("changes", "--unreviewed").out == "No changes.\n"
    assert watcher("verify", "w").code == 0

    assert watcher("review", "--all", "--undo").out == "Marked 1 change as unread.\n"
    assert watcher("changes", "--unreviewed", "--json").json == [before]
    assert "Added to noise_patterns" in watcher("ignore", short).out


def test_an_entry_is_one_and_a_late_part_brings_it_back(watcher):
    add_change(watcher.db, "Notice")
    part = add_change(watcher.db, "PDF", part_of="Notice")
    add_change(watcher.db, "Old page", backfill=True)
    assert get_watch("w").unreviewed == 1
    assert review_changes([part], note="Private words").entries == 1
    assert (unread(watcher), get_watch("w").unreviewed) == ([], 0)
    assert "Private words" not in export_changes("w", "jsonfeed")

    add_change(watcher.db, "Annex", part_of="Notice", run=2)
    assert (unread(watcher), get_watch("w").unreviewed) == (["Annex"], 1)
    review_changes([part])
    assert (unread(watcher), notes(watcher)[0]) == ([], "Private words")


def test_all_keeps_to_its_scope_and_to_earlier_notes(watcher):
    first = add_change(watcher.db, "a")
    for title, watch in ("bw", "cx", "dy", "ey"):
        add_change(watcher.db, title, watch)
    edit_watch("x", {"tags": ["vendors"]})
    review_changes([first], note="Mine")
    assert review_changes(all=True, tags=["no-such-tag"]).entries == 0
    assert review_changes(all=True, tags=["vendors"]).entries == 1
    assert review_changes(all=True, watch="y", through=4).entries == 1
    assert unread(watcher) == ["b", "e"]
    header, *rows = map(str.split, watcher("list", "--unreviewed").out.splitlines())
    assert (header[-1], [(row[0], row[-1]) for row in rows]) == ("UNREAD", [("w", "1"), ("y", "1")])
    assert review_changes(all=True, note="Rest").entries == 2
    assert notes(watcher) == ["Mine", "Rest", None, None, "Rest"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "Say what to review"),
        ({"ids": ["ab1"], "all": True}, "Say what to review"),
        ({"ids": ["ab1", "ab"]}, "such as ab1, ab2"),
        ({"ids": ["ab1", "ff"]}, "no change 'ff'"),
        ({"ids": [""]}, "no change ''"),
        ({"ids": ["%"]}, "no change '%'"),
        ({"all": True, "note": "x" * 2001}, "too long"),
        ({"all": True, "note": "x", "undo": True}, "not both"),
        ({"all": True, "through": 2**63}, "no cursor"),
        ({"all": True, "watch": "other"}, "no watch"),
    ],
)
def test_bad_input_marks_nothing(watcher, given, said):
    for each in ("ab1", "ab2"):
        add_change(watcher.db, each, id=each)
    with pytest.raises(UsageError, match=said):
        review_changes(**given)
    assert unread(watcher) == ["ab1", "ab2"]


def test_a_restored_copy_keeps_its_marks_and_then_has_its_own(watcher, tmp_path):
    review_changes([add_change(watcher.db, "a")], note="Kept")
    entry = add_change(watcher.db, "Notice")
    add_change(watcher.db, "PDF", part_of="Notice")
    watcher("backup", "w", "-o", tmp_path / "w.db")
    assert watcher("import", tmp_path / "w.db", "--id", "copy").code == 0
    assert list_changes("copy")[0].review_note == "Kept"
    assert export_changes(None, "text").count("1 part (") == 2
    review_changes([entry], watch="copy")
    assert (get_watch("w").unreviewed, get_watch("copy").unreviewed) == (1, 0)
