import errno
import random

import pytest

from tests.faults.planted import break_file_in, fill_disk_at, prelude, stop_store_growing

slow = pytest.mark.slow


def check_fails_plainly(story, fault, words):
    done = story.watcher("run", "w", "--json", prelude=fault)
    assert (done.code, done.err.count("\n")) == (3, 1), done
    assert words in done.err and "watcher itself" not in done.err
    story.check_intact()


@pytest.mark.parametrize(
    "phase",
    [
        "opening",
        "committing",
        "publishing",
        *(
            pytest.param(name, marks=slow)
            for name in ("beginning", "storing", "sealing", "indexing")
        ),
    ],
)
def test_a_full_disk_is_one_sentence_and_loses_nothing(story, phase):
    story.edit()
    words = "feed folder" if phase == "publishing" else "nothing was lost"
    check_fails_plainly(story, prelude(fill_disk_at, phase, 0, 1000), words)
    story.check_next_run_makes_good()


def test_a_store_that_cannot_grow_loses_nothing(story):
    story.edit(padding=random.Random(0).randbytes(200_000).hex())
    check_fails_plainly(story, prelude(stop_store_growing), "disk is full")
    assert len(story.check_next_run_makes_good().told) == 2


@pytest.mark.parametrize(
    ("event", "number", "code", "words"),
    [
        ("open", 0, errno.ENOSPC, "make room"),
        ("os.rename", 1, errno.EACCES, "make it writable"),
        pytest.param("open", 4, errno.EROFS, "make it writable", marks=slow),
        pytest.param("open", 6, errno.ENOSPC, "make room", marks=slow),
    ],
)
def test_changes_wait_for_a_feed_folder_that_fails(story, watcher, event, number, code, words):
    story.edit()
    fault = prelude(break_file_in, str(watcher.feeds), event, number, code)
    check_fails_plainly(story, fault, words)
    assert len(story.check_next_run_makes_good().told) == 2


@pytest.mark.slow
def test_a_feed_folder_that_is_taken_away_in_mid_run(story, site, watcher):
    aside, steady = watcher.folder / "aside", site["/steady"]

    def swap(hit):
        watcher.feeds.rename(aside)
        watcher.feeds.touch()
        site["/steady"] = steady
        return steady

    story.edit()
    site["/steady"] = swap
    ran = watcher.run()
    assert ran.code == 3 and "it is a file" in ran["error"]
    watcher.feeds.unlink()
    assert len(story.check_next_run_makes_good().told) == 2


def test_a_damaged_store_is_named_as_that(watcher):
    watcher.create("https://example.edu/")
    ((root,),) = watcher.query("SELECT rootpage FROM sqlite_master WHERE name = 'watches'")
    ((size,),) = watcher.query("PRAGMA page_size")
    with watcher.db.open("r+b") as file:
        file.seek((root - 1) * size)
        file.write(b"\xff" * size)
    done = watcher("list")
    assert (done.code, done.err.count("\n")) == (3, 1)
    assert "is damaged" in done.err and "backup" in done.err
