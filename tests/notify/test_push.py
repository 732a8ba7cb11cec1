"""What arrives on a phone and in a mailbox, through a real ntfy server and a real mail server."""

from html import escape

import pytest

from tests.support.ntfy import NtfyServer
from tests.support.site import page

pytestmark = pytest.mark.slow


@pytest.fixture
def ntfy(tmp_path):
    with NtfyServer(tmp_path) as server:
        yield server


def set_deadline(site, day):
    table = f"<table><tr><th>Fee<th>deadline<tr><td>Exam fee<td>{day} Jan<tr><td>Hostel<td>1 Feb"
    site["/geb%C3%BChren"] = page("Fees", f"{table}</table>")


def set_notices(site, *titles):
    items = (f'<li><a href="/notices#{n}">{escape(text)}</a>' for n, text in enumerate(titles))
    site["/notices"] = page("Notices", f"<ul>{''.join(reversed(list(items)))}</ul>")


OLD = ("Parking during the festival", "Library hours in the holidays", "Yoga on the lawn")


@pytest.fixture
def watched(site, watcher, ntfy, mail):
    site["/"] = page("College", to=["/geb%C3%BChren", "/notices"])
    mail.start()
    set_deadline(site, 10)
    set_notices(site, *OLD)
    watcher.baseline(site.url(), notify=[ntfy.url, mail.url()])


@pytest.mark.usefixtures("watched")
def test_a_message_leads_with_the_headline_and_a_tap_opens_the_page(site, watcher, ntfy, mail):
    fees = site.url("/geb%C3%BChren")
    set_deadline(site, 5)
    watcher.run()
    set_deadline(site, 7)
    set_notices(site, *OLD, "Revised exam timetable")
    watcher.run()

    one, two = ntfy.messages()
    assert one["title"] == "Exam fee: deadline 10 Jan → 5 Jan — w"
    assert (one["message"], one["click"]) == (f"Changed: Fees\n{fees}", fees)
    assert two["title"] == "New: Revised exam timetable, and 1 more change — w"
    assert two["message"].splitlines() == [
        "New: Revised exam timetable",
        "Exam fee: deadline 5 Jan → 7 Jan",
        two["click"],
        fees,
    ]
    assert two["click"].startswith(site.url("/notices"))
    assert [each["Subject"] for each in mail.messages] == [one["title"], two["title"]]


@pytest.mark.usefixtures("watched")
@pytest.mark.parametrize(
    "text",
    [
        "Fees\r\nBcc: x@example.test <b>due</b> *now* =?utf-8?q?=0Aodd?=",
        "جدول الامتحانات النهائية 試験の時間割 " * 20,
    ],
)
def test_page_text_stays_text_in_a_title(site, watcher, ntfy, mail, text):
    set_notices(site, *OLD, text)
    [change] = watcher.run()["changes"]

    [pushed], [mailed] = ntfy.messages(), mail.messages
    assert change["headline"].startswith(f"New: {' '.join(text.split())[:70]}")
    for title in (pushed["title"], mailed["Subject"]):
        assert title.replace("\u2060", "") == f"{change['headline']} — w"
    assert "Bcc" not in mailed
    assert len(pushed["message"]) < 300
