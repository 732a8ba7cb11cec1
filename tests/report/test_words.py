import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watcher.report.words import word_diff


@pytest.mark.parametrize(
    ("before", "after", "edits"),
    [
        ("Fee: 1,200.50 a term", "Fee: 1,350.50 a term", ["1,200.50", "1,350.50"]),
        (
            "open on Monday morning now",
            "open on Friday night now",
            ["Monday morning", "Friday night"],
        ),
        ("考试在星期一举行", "考试在星期五举行", ["一", "五"]),
        ("परीक्षा सोमवार को", "परीक्षा मंगलवार को", ["सोमवार", "मंगलवार"]),
        ("same", "same", []),
    ],
)
def test_only_the_words_that_differ_are_marked(before, after, edits):
    assert [run.text for run in word_diff(before, after) if run.kind != "same"] == edits


@settings(derandomize=True, deadline=None)
@given(*[st.text("ab 1.\n字\u0301\x1f")] * 2)
def test_the_runs_spell_both_texts(before, after):
    runs = word_diff(before, after)
    assert "".join(run.text for run in runs if run.kind != "added") == before
    assert "".join(run.text for run in runs if run.kind != "removed") == after


def test_texts_too_long_to_align_keep_their_common_ends():
    runs = word_diff("start " + "a b " * 8000 + "end", "start " + "b c " * 8000 + "end")
    assert [run.kind for run in runs] == ["same", "removed", "added", "same"]
