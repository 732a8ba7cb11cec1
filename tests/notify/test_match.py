"""`match` and `kinds`, on a site whose name, menu and ticker all have the word."""

import json

import pytest

from tests.support.commands import path_of
from tests.support.pdfs import pdf
from tests.support.site import Reply, page
from watcher.api.feeds import Feed

pytestmark = pytest.mark.slow

NAME = "State Examination Board"


class Board:
    def __init__(self, site, size):
        self.site, self.ticker = site, ["Exam forms are out"]
        self.notices = {"Exam rules": "Bring a pen.", "Parking": "Use the north gate."}
        self.pages = {f"/p{n}": f"<p>Department {n} opens at 8.</p>" for n in range(size)}

    def serve(self):
        paths = {title: "/" + title.replace(" ", "-") for title in self.notices}
        rows = "".join(
            f"<tr><td>{n}<td><a href='{paths[title]}'>{title}</a>"
            for n, title in enumerate(reversed(paths), 1)
        )
        self._page("/", "Home", f"<table><tr><th>No.<th>Notice{rows}</table>")
        for title, text in self.notices.items():
            earlier = "<p>Earlier: <a href='/Exam-rules'>Exam rules</a></p>"
            self._page(paths[title], title, f"<h2>{title}</h2><p>{text}</p>{earlier}")
        for path, body in self.pages.items():
            self._page(path, f"Office {path}", body)

    def _page(self, path, title, body):
        menu = "".join(f"<a href='{each}'>Exams {each}</a> " for each in self.pages)
        self.site[path] = (
            f"<title>{title} | {NAME}</title><nav>{menu}</nav><main><h1>{NAME}</h1>"
            f"<marquee>{' '.join(f'<span>{x}</span>' for x in self.ticker)}</marquee>{body}</main>"
        )


def matches(hook, path="/"):
    bodies = [json.loads(hit.body) for hit in hook.asked_for(path)]
    urls = {each["id"]: path_of(each["url"]) for body in bodies for each in body["changes"]}
    found = (each for body in bodies for each in body["matches"])
    return {(urls[each["change"]], each["where"], each["text"]) for each in found}


def text_of(message):
    return message.get_body(["html"]).get_content()


@pytest.mark.parametrize("size", [1, 5])
def test_only_what_is_about_the_word_is_sent(site, hook, mail, watcher, size):
    mail.start()
    board = Board(site, size)
    board.serve()
    notify = ["--notify", hook.url(), "--notify", mail.url()]
    assert watcher("create", site.url(), "--id", "w", "--match", "exam", *notify).code == 0
    watcher.run()

    board.ticker.insert(0, "Tender for the canteen")
    board.notices["Canteen tender"] = "Bids close on Friday."
    board.pages["/p0"] = "<p>Department 0 opens at 9.</p>"
    board.serve()
    assert ("added", "/Canteen-tender") in watcher.run().told
    del board.ticker[-1]
    board.serve()
    assert watcher.run().told
    assert (hook.hits, mail.messages) == ([], [])

    board.notices["Exam timetable"] = "It starts on 3 May."
    board.notices["Circular 14"] = "Read this well. Examinations start at nine."
    board.notices["Yoga day for everybody on 21 June 2027"] = "Bring a mat."
    board.serve()
    watcher.run()
    assert matches(hook) == {
        ("/", "item", "Exam timetable"),
        ("/Exam-timetable", "title", "Exam timetable"),
        ("/Circular-14", "text", "Examinations start at nine"),
    }
    feed = json.loads(Feed("w", "jsonfeed", ("exam",), watcher.db).text())
    assert "/Exam-timetable" in (linked := {path_of(item["url"]) for item in feed["items"]})
    assert "/Canteen-tender" not in linked
    [message] = mail.messages
    assert "Matches “exam” in “Examinations start at nine”" in text_of(message)
    assert "Yoga" not in message["Subject"] + text_of(message)


def test_a_narrowed_feed_reads_a_new_page_whole_and_as_it_was_then(site, watcher):
    def linked():
        feed = json.loads(Feed("w", "jsonfeed", ("exam",), watcher.db).text())
        return [path_of(item["url"]) for item in feed["items"]]

    board = Board(site, 5)
    board.serve()
    watcher.baseline(site.url())
    opening = "".join(f"Rule {n} is about the use of room {n} by day.</p><p>" for n in range(300))
    board.notices["Circular 14"] = f"{opening}Examinations start at nine."
    board.notices["Circular 15"] = f"{opening}Lunch starts at noon."
    board.serve()
    watcher.run()
    assert linked() == ["/Circular-14"]

    del board.notices["Circular 14"], board.notices["Circular 15"]
    board.serve()
    site["/Circular-14"] = site["/Circular-15"] = 410
    assert ("removed", "/Circular-14") in watcher.run().told + watcher.run().told
    assert linked() == ["/Circular-14"]


def test_kinds_added_passes_new_items_and_people_see_only_those(site, hook, mail, watcher):
    def serve(*jobs):
        rows = "".join(f"<tr><td>{job}<td>{pay}" for job, pay in jobs)
        site["/"] = page("Jobs", f"<table><tr><th>Post<th>Pay{rows}</table>")

    mail.start()
    serve(("Piano teacher", 100), ("Gardener", 200))
    receivers = [
        {"url": mail.url(), "kinds": ["added"]},
        {"url": hook.url("/piano"), "kinds": ["added"], "match": ["piano"]},
    ]
    watcher.baseline(site.url(), notify=receivers)
    serve(("Piano teacher", 150), ("Gardener", 200))
    assert watcher.run().told
    assert not mail.messages
    serve(("Librarian", 300), ("Piano teacher", 170), ("Gardener", 200))
    watcher.run()
    [message] = mail.messages
    assert "Librarian" in message["Subject"]
    assert "Piano" not in text_of(message)
    assert not hook.hits
    serve(("Piano tuner", 50), ("Librarian", 300), ("Piano teacher", 170), ("Gardener", 200))
    watcher.run()
    assert matches(hook, "/piano") == {("/", "item", "Piano tuner")}


def test_a_label_and_a_pdfs_sentence_count(site, hook, watcher):
    def serve(fee, day):
        site["/"] = page("Home", to=["/a.pdf"])
        site["/fee"] = page("Fees", f"<p id=fee>{fee}</p>")
        lines = ["Circular 14", "All of our students must pay the exam fee at the office by", day]
        site["/a.pdf"] = Reply(pdf(lines), content_type="application/pdf")

    serve(40, "the tenth of January.")
    target = {"url": site.url("/fee"), "selector": "#fee", "label": "Exam fee"}
    watcher.baseline(site.url(), targets=[target], notify=[hook.url()], match=["yoga"])
    serve(45, "the fifth of January.")
    watcher.run("--match", "exam")
    assert {each[:2] for each in matches(hook)} == {("/fee", "label"), ("/a.pdf", "text")}
