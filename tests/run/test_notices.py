"""The parts of a notice are one entry, which is told once and hides no other edit."""

import pytest

from tests.support.commands import path_of
from tests.support.notice_board import NAME, NoticeBoard
from tests.support.site import page

slow = pytest.mark.slow

EXAM = "Revised exam timetable for May"
YOGA = "Yoga classes begin on the lawn"
TENDER = "Tender for the new canteen roof"


def entries(changes):
    """Each entry's path, with the paths of its parts. A site-wide change has the path "*"."""

    def path(change):
        return "*" if change["pages"] else path_of(change["url"])

    return sorted(
        (path(change), sorted(path(each) for each in changes if each["part_of"] == change["id"]))
        for change in changes
        if not change["part_of"]
    )


def entry_at(changes, path):
    [found] = [c for c in changes if not c["part_of"] and path_of(c["url"]) == path]
    return found


def start(site, watcher, settings=None, **layout):
    board = NoticeBoard(site, **layout)
    board.serve()
    watcher.baseline(site.url(), **settings or {})
    return board


def next_run(board, watcher):
    board.serve()
    return watcher.run()["changes"]


def assert_history_agrees(watcher, changes):
    run = changes[0]["run"]
    assert watcher("replay", "w", "--json").json["alerts"] == []
    between = watcher("diff", "w", "--from", run - 1, "--to", run, "--json").json
    assert entries(between) == entries(changes)
    assert sorted(each["title"] for each in between) == sorted(each["title"] for each in changes)


@pytest.mark.parametrize(
    "ticker", ["line", *(pytest.param(x, marks=slow) for x in ("list", "text"))]
)
def test_two_notices_and_an_edit_are_three_entries(site, watcher, ticker):
    board = start(site, watcher, ticker=ticker)
    exam, yoga = board.post(EXAM), board.post(YOGA, ("pdf", "row", "ticker"))
    board.office = "The office is open until 2 pm."
    changes = next_run(board, watcher)

    assert entries(changes) == [
        (yoga.file, ["*", "/notices"]),
        (exam.page, ["*", "/", exam.file, "/notices"]),
        ("/notices", []),
    ]
    assert entry_at(changes, exam.page)["headline"] == f"New: {EXAM}"
    assert [c["title"] for c in changes if c["url"].endswith(".pdf")] == [YOGA, EXAM]
    [office] = entry_at(changes, "/notices")["sections"]
    assert office["after"] == board.office
    for entry, other in ((exam.page, "Yoga"), (yoga.file, "Revised")):
        own = entry_at(changes, entry)["id"]
        assert other not in str([each for each in changes if each["part_of"] == own])
    assert_history_agrees(watcher, changes)


@pytest.mark.parametrize("elsewhere", ["", "https://exams.example/may"])
@slow
def test_a_notice_with_no_page_is_shown_by_its_row(site, watcher, elsewhere):
    board = start(site, watcher, ticker="list")
    board.post(EXAM, ("row", "ticker", "box"), elsewhere=elsewhere)
    changes = next_run(board, watcher)

    assert entries(changes) == [("/notices", ["*", "/"])]
    assert [item["title"] for item in entry_at(changes, "/notices")["items"]] == [EXAM]
    assert "more" not in entry_at(changes, "/notices")["headline"]
    assert_history_agrees(watcher, changes)


@slow
def test_a_ticker_on_a_site_of_three_pages(site, watcher):
    board = NoticeBoard(site, pages={"about": "We teach the arts."}, titles_pages=False)
    for notice in board.notices:
        notice.places, notice.elsewhere = ("row", "ticker"), f"https://x.example/{notice.number}"
    board.serve()
    watcher.baseline(site.url())
    exam = board.post(EXAM, ("page", "row", "ticker"))
    changes = next_run(board, watcher)

    assert entries(changes) == [(exam.page, ["/", "/about", "/notices"])]
    assert entry_at(changes, exam.page)["title"] == EXAM != NAME


@slow
def test_a_notice_is_edited_and_withdrawn_in_several_places(site, watcher):
    board = start(site, watcher)
    exam = board.post("Exam fee is due by 10 January")
    next_run(board, watcher)

    exam.title = "Exam fee is due by 5 January"
    changes = next_run(board, watcher)
    assert entries(changes) == [(exam.page, ["*", "/", "/notices"])]
    assert_history_agrees(watcher, changes)

    board.notices.remove(exam)
    changes = next_run(board, watcher)
    assert entries(changes) == [(exam.page, ["*", "/", exam.file, "/notices"])]
    assert entry_at(changes, exam.page)["kind"] == "removed"


@slow
def test_other_words_about_a_told_notice_are_news(site, watcher):
    board = start(site, watcher)
    exam = board.post(EXAM, ("page", "row"))
    next_run(board, watcher)

    for title, places in ((f"{EXAM} withdrawn", ("ticker",)), (EXAM, ("row",))):
        board.post(title, places, elsewhere=exam.page)
        assert [each["part_of"] for each in next_run(board, watcher)] == [None]


def test_prose_that_links_to_a_notice_and_a_line_on_two_courses_stay_apart(site, watcher):
    board = start(site, watcher)
    exam = board.post(EXAM, ("page", "row"))
    board.pages["fees"] += f"<p>From June every resit costs twenty crowns more, see {exam.link()}."
    for name in ("library", "sports"):
        board.pages[name] += "<p>It is closed on Monday."

    assert entries(next_run(board, watcher)) == [
        ("/fees", []),
        ("/library", []),
        (exam.page, ["/notices"]),
        ("/sports", []),
    ]


@slow
def test_replay_counts_a_notice_once(site, watcher):
    board = start(site, watcher)
    board.post(EXAM)
    board.post(YOGA, ("row", "ticker"))
    next_run(board, watcher)

    said = watcher("replay", "w", "--set", 'ignore_selectors=["marquee"]').out
    assert "0 alerts would go" in said
    assert "2 would stay" in said
    said = watcher("replay", "w", "--set", 'ignore_selectors=["marquee", "table"]').out
    assert "1 alert would go" in said
    assert "1 would stay" in said


def test_a_notice_that_the_start_page_posts_again_is_news(site, watcher):
    def post(*days):
        rows = (f'<li><a href="https://x.example/">No water on campus</a>, {n} May' for n in days)
        site["/"] = page("Notices", f"<ul>{''.join(rows)}<li>Parking is free</ul>")

    post()
    watcher.baseline(site.url())
    for days in ((3,), (9, 3)):
        post(*days)
        assert [each["part_of"] for each in watcher.run()["changes"]] == [None]
