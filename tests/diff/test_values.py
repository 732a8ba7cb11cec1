import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watcher.config.schema import Settings
from watcher.content.selectors import Selection
from watcher.diff.values import LONGEST_LINE, MOST_LINES, diff_values, value_ratio, value_sections
from watcher.noise.rules import Rules

VALUES = st.lists(st.sampled_from("abcdef"), max_size=25).map("\n".join)


def section(old, new):
    return value_sections(
        "Price", old, new, Selection("p", "css"), Rules.from_settings(Settings())
    )[0]


def test_a_small_change():
    diff = diff_values("Pro\n40", "Pro\n45")
    assert (diff.removed_lines, diff.added_lines, diff.changed_characters) == (["40"], ["45"], 1)
    assert diff.unified_diff == "--- before\n+++ after\n@@ -1,2 +1,2 @@\n Pro\n-40\n+45"
    assert (diff.similarity, diff.truncated) == (0.8333, False)


@pytest.mark.parametrize(("old", "new"), [(None, "40"), ("40", None), (None, ""), ("40", "")])
def test_nothing_is_like_no_match(old, new):
    assert diff_values(old, new).similarity == 0


@settings(derandomize=True, max_examples=100, deadline=None)
@given(VALUES, VALUES)
def test_the_unified_diff_turns_old_into_new(old, new):
    diff = diff_values(old, new)
    was, patched, position = old.splitlines(), [], 0
    for line in diff.unified_diff.splitlines()[2:]:
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            patched += was[position:start]
            position = start
            continue
        patched += [line[1:]] * (line[0] != "-")
        position += line[0] != "+"
    assert patched + was[position:] == new.splitlines()
    assert (diff.changed_characters > 0) == (value_ratio(old, new) > 0) == (old != new)


def test_a_large_diff_is_bounded():
    old, new = ("\n".join(f"{side}{n}" for n in range(5000)) for side in "ab")
    diff = diff_values(old, new)
    assert (len(diff.added_lines), diff.changed_characters) == (MOST_LINES, 5000)
    assert diff.truncated
    assert section(old, new)["after"].endswith("4,800 more lines")


def test_a_long_line_is_shown_where_it_differs():
    old, new = (f"{'x' * 50_000}{price}{'y' * 50_000}" for price in (40, 45))
    diff = diff_values(old, new)
    assert "x45y" in diff.added_lines[0]
    assert len(diff.added_lines[0]) <= LONGEST_LINE
    assert (diff.changed_characters, diff.truncated) == (1, True)
    assert diff.similarity < 1


def test_the_ratio_is_a_share_of_the_longer():
    assert value_ratio("40", "4000") == 0.5
    assert value_ratio("", "") == 0


def test_a_section_holds_only_real_differences_as_text():
    found = section("Pro\n2 days ago\nSeen 2 days ago\n40", "Pro\nSeen 3 days ago\n# *45* <b>")
    assert (found["heading"], found["kind"]) == ("Price", "edited")
    assert (found["before"], found["after"]) == ("40", r"\# \*45\* \<b>")
    assert (section(None, "40")["kind"], section("40", None)["kind"]) == ("added", "removed")
