import pytest

from watcher.records import Block, BlockKind, Edit
from watcher.verdicts.volatile import sift


def edit(old, new):
    return Edit((), *(Block(BlockKind.PARAGRAPH, text) if text else None for text in (old, new)))


def text_of(block):
    return block.text


@pytest.mark.parametrize("advances", [True, False])
@pytest.mark.parametrize(("old", "new"), [("a", "b"), (None, "b"), ("a", None)])
def test_without_confirmation_a_marked_place_is_told_after_three_steady_runs(old, new, advances):
    marks = sift([edit(old, new)], [[edit(new, old)]], [], text_of).marks_if_kept
    told = []
    for run in range(3):
        sifted = sift([] if advances and run else [edit(old, new)], [], marks, text_of)
        marks = sifted.marks if advances else sifted.marks_if_kept
        told.append(sifted.edits)
    assert told == [[], [], [edit(old, new)]]


def test_a_place_that_keeps_rotating_stays_marked():
    marks = sift([edit("a", "b")], [[edit("b", "c")]], [], text_of).marks_if_kept
    for text in "defg":
        sifted = sift([edit("a", text)], [[edit(text, "z")]], marks, text_of)
        marks = sifted.marks_if_kept
        assert (sifted.edits, sifted.needs_fetch) == ([], False)


def test_a_rotating_block_takes_no_real_edit_with_it():
    edits = [edit("quote 1", "notice"), edit(None, "quote 2")]
    assert sift(edits, [[edit("quote 2", "quote 1")]], [], text_of).edits == [edit(None, "notice")]
