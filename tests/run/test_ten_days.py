"""Over ten days, each real notice is told once, by name, and nothing else is sent."""

import json
from contextlib import closing

import pytest

from tests.support.hook import Hook
from tests.support.notice_board import NoticeBoard
from tests.support.site import Reply, page

pytestmark = pytest.mark.slow


@pytest.fixture
def hook():
    with closing(Hook()) as server:
        yield server


def college_days(board):
    """Edits the site for each day, and yields the words of the headlines that the day brings."""
    timetable = board.post("Revised exam timetable for May")
    yield ["Revised exam timetable for May"]

    board.post("Tender for the new canteen roof", ("row", "ticker", "pdf"))
    board.office = "The office is open until 2 pm."
    yield ["Tender for the new canteen roof", "4 → 2 pm"]

    yield []

    board.post("Yoga classes begin on the lawn")
    fee = board.post("Exam fee is due by 10 January", ("page", "row", "ticker"))
    yield ["Yoga classes begin on the lawn", "Exam fee is due by 10 January"]

    fee.places += ("box",)
    yield []

    fee.title = "Exam fee is due by 5 January"
    yield ["Exam fee is due by 10 → 5 January"]

    seats = board.post("Seating plan for the oral exam", ("row", "link"))
    yield ["Seating plan for the oral exam"]

    seats.places = ("row", "page", "ticker")
    yield []

    board.post(
        "Spring festival needs volunteers", ("row", "ticker"), elsewhere="https://x.example/"
    )
    board.post("Hall tickets for the practical exam", ("row", "pdf"))
    yield ["Spring festival needs volunteers", "Hall tickets for the practical exam"]

    board.notices.remove(timetable)
    yield ["Removed: Revised exam timetable for May"]


def assert_told(day, expected, hook, mail):
    """Forgets what the receivers got."""
    headlines = [each["headline"] for each in hook.changes() if not each["part_of"]]
    assert len(headlines) == len(expected), (day, headlines)
    assert all(sum(words in each for each in headlines) == 1 for words in expected), (
        day,
        headlines,
    )
    subjects = [message["Subject"] for message in mail.messages]
    assert len(subjects) == bool(expected), (day, subjects)
    assert all(any(words in subject for words in expected) for subject in subjects), (day, subjects)
    hook.hits.clear()
    mail.messages.clear()


@pytest.mark.parametrize(
    ("match", "ticker"), [([], "line"), (["exam"], "line"), ([], "list"), (["exam"], "text")]
)
def test_a_college(site, watcher, hook, mail, match, ticker):
    mail.start()
    board = NoticeBoard(site, ticker=ticker)
    board.serve()
    receivers = [{"url": url, "match": match} for url in (hook.url(), mail.url())]
    watcher.baseline(site.url(), notify=receivers)

    for day, news in enumerate(college_days(board), 1):
        board.serve()
        assert watcher.run().code == 0
        wanted = [each for each in news if all(word in each.lower() for word in match)]
        assert_told(day, wanted, hook, mail)
    assert day == 10
    assert watcher("replay", "w", "--json").json["alerts"] == []


def job_days(jobs):
    """As `college_days`. `jobs` has each one's salary by its title, oldest first."""

    def post(*titles):
        jobs.update(dict.fromkeys(titles, 30_000))
        return titles

    yield post("Librarian for the night shift")
    yield ()
    jobs["Librarian for the night shift"] = 32_000
    yield ()
    yield post("Chemistry lab technician", "Head of admissions")
    del jobs["Chemistry lab technician"]
    yield ()
    yield post("Swimming coach")
    jobs["Head of admissions"] = 50_000
    yield post("Payroll clerk")
    yield ()
    del jobs["Swimming coach"]
    yield post("Museum guide")
    del jobs["Museum guide"]
    yield ()


def serve_jobs(site, jobs, form, day):
    """The latest four are on the first page."""
    site.routes.clear()
    latest = [(f"/job/{title.lower().replace(' ', '-')}", title) for title in reversed(jobs)]
    if form == "api":
        records = [{"id": url, "title": x, "salary": jobs[x]} for url, x in latest[:4]]
        site["/"] = Reply(json.dumps({"jobs": records}), content_type="application/json")
        return
    cards = [
        f'<div class="job"><h2><a href="{url}">{title}</a></h2><p>Full time</p>'
        f"<p>Salary: {jobs[title]:,}</p><p>Posted {day + 2} days ago</p></div>"
        for url, title in latest
    ]
    site["/"] = page("Jobs", "".join(cards[:4]) + '<p><a href="/?page=2">Next</a></p>')
    site["/?page=2"] = page("Jobs", "".join(cards[4:]))
    for url, title in latest:
        site[url] = page(title, f"<p>We are hiring: {title}. It pays {jobs[title]:,} a year.</p>")


@pytest.mark.parametrize(("form", "depth"), [("pages", 3), ("pages", 0), ("api", 0)])
def test_a_job_board(site, watcher, hook, mail, form, depth):
    mail.start()
    jobs = dict.fromkeys(("Gardener", "Piano teacher", "Cook", "Porter", "Archivist"), 25_000)
    serve_jobs(site, jobs, form, 0)
    receivers = [{"url": url, "kinds": ["added"]} for url in (hook.url(), mail.url())]
    watcher.baseline(site.url(), notify=receivers, max_depth=depth)

    for day, news in enumerate(job_days(jobs), 1):
        serve_jobs(site, jobs, form, day)
        assert watcher.run().code == 0
        if not depth and len(news) > 1:
            # Postings with no page in the watch are the items of one change.
            [change] = hook.changes()
            assert {each["title"] for each in change["items"]} == set(news)
            news = [title for title in news if title in change["headline"]]
        assert_told(day, news, hook, mail)
    assert day == 10
