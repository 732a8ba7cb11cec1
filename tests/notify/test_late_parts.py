"""A receiver gets each notice once, with its entry."""

from contextlib import closing

import pytest

from tests.run.test_notices import EXAM, entries, next_run, start
from tests.support.hook import Hook
from tests.support.pdfs import pdf
from tests.support.site import Reply


@pytest.fixture
def hook():
    with closing(Hook()) as server:
        yield server


def test_parts_that_come_late_are_not_told_again(site, watcher, mail, hook):
    mail.start()
    board = start(site, watcher, {"notify": [mail.url(), hook.url()]})
    exam = board.post(EXAM, ("row", "link"))
    [row] = next_run(board, watcher)

    for places in (("row", "page"), ("row", "page", "ticker"), ("row", "page", "ticker", "box")):
        exam.places = places
        assert [each["part_of"] for each in next_run(board, watcher)] == [row["id"]]
    assert len(mail.messages) == len(hook.changes()) == 1
    assert watcher("replay", "w", "--json").json["alerts"] == []
    assert (watcher.feeds / "atom.xml").read_text().count("<entry>") == 1
    assert watcher("changes", "w").out.count("3 parts") == 1


@pytest.mark.slow
def test_a_late_part_reaches_a_receiver_that_did_not_get_the_notice(site, watcher, mail):
    mail.start()
    board = start(site, watcher, {"notify": [{"url": mail.url(), "match": ["viva"]}]})
    exam = board.post(EXAM, ("row", "link"), text="The viva is in the great hall.")
    next_run(board, watcher)
    assert mail.messages == []

    exam.places = ("row", "page")
    next_run(board, watcher)
    assert len(mail.messages) == 1


def test_a_part_that_matches_brings_its_entry(site, watcher, hook):
    board = start(site, watcher, {"notify": [{"url": hook.url(), "match": ["viva"]}]})
    exam = board.post(EXAM)
    board.serve()
    site[exam.file] = Reply(pdf(["The viva is in the great hall."]), content_type="application/pdf")
    watcher.run()

    assert entries(hook.changes()) == [(exam.page, [exam.file])]
