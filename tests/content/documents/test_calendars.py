import re
from datetime import UTC, datetime

import pytest

from tests.support.comparing import compare, read, rules, told
from tests.support.entries import calendar, event
from tests.web.conftest import client, make_client  # noqa: F401
from watcher.diff.blocks import compare_documents
from watcher.errors import TruncatedError

BERLIN = ";TZID=Europe/Berlin:20270504T180000"
WEEKLY = "RRULE:FREQ=WEEKLY"


def lines(*parts):
    return [block.text for block in read(calendar(*parts)).blocks]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["20270503T090000Z"], "Mon 3 May 2027, 09:00 (UTC)"),
        (["20270503T090000", "DURATION:PT90M"], "Mon 3 May 2027, 09:00–10:30"),
        ([BERLIN, "DTEND:20270504T173000Z"], "Tue 4 May 2027, 18:00–19:30 (Europe/Berlin)"),
        ([";TZID=Tokyo Standard Time:20270503T090000"], "Mon 3 May 2027, 09:00 (Asia/Tokyo)"),
        ([";TZID=Campus:20270503T090000"], "Mon 3 May 2027, 09:00 (Campus)"),
        ([";VALUE=DATE:20270503", "DTEND;VALUE=DATE:20270504"], "Mon 3 May 2027"),
        (["20270503", "DTEND:20270506"], "Mon 3 May 2027 – Wed 5 May 2027"),
        ([":soon"], "soon"),
    ],
)
def test_times_are_shown_as_people_read_them(given, expected):
    assert lines(event("Exam", *given)) == ["Exam", f"When: {expected}"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("FREQ=WEEKLY;WKST=SU", "every week on Tuesday"),
        (
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=TH,TU;COUNT=6",
            "every 2 weeks on Tuesday, Thursday, 6 times",
        ),
        ("FREQ=MONTHLY;BYDAY=-1FR", "every month on the last Friday"),
        ("FREQ=DAILY;UNTIL=20270531T225959Z", "every day, until Tue 1 June 2027"),
        ("FREQ=SOMETIMES", "FREQ=SOMETIMES"),
    ],
)
def test_a_rule_is_put_in_words(rule, expected):
    assert lines(event("Choir", BERLIN, f"RRULE:{rule}"))[2] == f"Repeats: {expected}"


def test_text_is_unfolded_and_unescaped():
    own = ("LOCATION:Aula\\, Süd", "DESCRIPTION:Bring a pen.\\nNo <phones>.\nBe early")
    head = ("X-WR-CALNAME:Tests\\, 2027", "X-WR-TIMEZONE:Europe/Berlin")
    body = calendar(*head, event("Exam", "20270503T090000Z", *own)).encode()
    assert [block.text for block in read(body.replace(b"\xc3", b"\xc3\r\n ")).blocks] == [
        *("Tests, 2027", "Exam", "When: Mon 3 May 2027, 11:00 (Europe/Berlin)"),
        *("Where: Aula, Süd", "Bring a pen.", "No <phones>.", "Be early"),
    ]


@pytest.mark.parametrize("uid", ["{title}", "{export}-{title}", "{position}", "same"])
def test_only_the_moved_event_is_told_whatever_the_uids(uid):
    def exported(export, **days):
        stamps = (f"DTSTAMP:2027010{export}T060000Z", f"SEQUENCE:{export}")
        events = []
        for position, (title, day) in enumerate(days.items()):
            own = uid.format(title=title, export=export, position=position)
            events.append(event(title, f"2027050{day}", *stamps, "LOCATION:Hall", uid=own))
        return calendar(*events)

    before = exported(1, Art=3, Law=4, Music=5)
    assert not compare(before, exported(2, Music=5, Art=3, Law=4)).changed
    moved = compare(before, exported(2, Law=4, Music=5, Art=7))
    assert [(x["heading"], x["before"], x["after"]) for x in moved.sections] == [
        ("Art", "When: Mon 3 May 2027", "When: Fri 7 May 2027")
    ]


def occurrence(start, *more):
    return event("Choir", start, "RECURRENCE-ID:20270511T160000Z", *more)


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        ("EXDATE:20270511T160000Z", "", "Cancelled: Tue 11 May 2027, 18:00 (Europe/Berlin)"),
        (
            "",
            occurrence("20270511T160000Z", "STATUS:CANCELLED"),
            "Cancelled: Tue 11 May 2027, 18:00 (Europe/Berlin)",
        ),
        (
            "",
            occurrence("20270512T170000Z"),
            "Moved: Tue 11 May 2027, 18:00 to Wed 12 May 2027, 19:00 (Europe/Berlin)",
        ),
        (
            "",
            occurrence("20270511T160000Z", "LOCATION:Gym"),
            "Changed: Tue 11 May 2027, 18:00 (Europe/Berlin); Where: Gym",
        ),
        ("", occurrence("20270511T160000Z"), None),
        ("STATUS:CANCELLED", "", "Status: cancelled"),
        ("BEGIN:VALARM\nDESCRIPTION:Soon\nTRIGGER:-PT5M\nEND:VALARM", "", None),
    ],
)
def test_what_happens_to_a_series_is_an_edit_of_it(own, other, expected):
    before = calendar(event("Choir", BERLIN, WEEKLY))
    found = compare(before, calendar(other, event("Choir", BERLIN, WEEKLY, own)))
    assert told(found) == ([("", expected)] if expected else [])
    assert all((x["heading"], x["kind"]) == ("Choir", "edited") for x in found.sections)


def edits_on_9_may(before, after):
    times = datetime(2027, 5, 8, 12, tzinfo=UTC), datetime(2027, 5, 9, 12, tzinfo=UTC)
    documents = read(calendar(*before)), read(calendar(*after))
    return {e.section_kind for e in compare_documents(*documents, rules(), times).edits}


@pytest.mark.parametrize(
    ("given", "is_told"),
    [
        (["20270508"], False),
        (["20270509T110000Z", "DURATION:PT2H"], False),
        ([BERLIN, "RRULE:FREQ=DAILY;COUNT=3"], False),
        (["20270509"], True),
        (["20270509T130000Z"], True),
        (["20270501", "DTEND:20270520"], True),
        ([BERLIN, WEEKLY], True),
    ],
)
def test_an_event_may_leave_quietly_once_it_is_over(given, is_told):
    assert bool(edits_on_9_may([event("Fair", *given), event("Exam")], [event("Exam")])) is is_told


def test_the_next_event_of_a_name_is_new_and_one_put_off_by_a_day_is_moved():
    last, coming = event("Choir", "20270504", uid="1"), event("Choir", "20270511", uid="2")
    assert edits_on_9_may([last], [coming]) == {"added"}
    assert edits_on_9_may([event("Fair", "20270508")], [event("Fair", "20270509")]) == {"edited"}


def test_the_same_time_in_another_zone_is_no_change():
    before, after = (calendar(event("Choir", x)) for x in ("20270504T160000Z", BERLIN))
    assert not compare(before, after).changed


def test_a_calendar_that_is_cut_off_is_refused():
    with pytest.raises(TruncatedError):
        read(calendar(event("Art"), event("Law"))[:-40])


def test_events_are_the_items_of_a_change(site, watcher):
    art, law, gym = event("Art", "20970503"), event("Law", "20970504"), event("Gym", "20970505")
    site["/"] = calendar(event("Fair", "20210503"), art, law, gym)
    watcher.baseline(site.url())
    for events, expected in [
        ((art, law, gym), []),
        ((law, gym, event("Music", "20970506")), [("added", "Music"), ("removed", "Art")]),
        ((event("Law", "20970509"), gym, event("Music", "20970506")), [("edited", "Law")]),
    ]:
        site["/"] = calendar(*events)
        found = [(x["kind"], x["title"]) for c in watcher.run()["changes"] for x in c["items"]]
        assert sorted(found) == expected


def test_side_by_side_marks_only_the_new_time(site, watcher, client):  # noqa: F811
    site["/"] = calendar(event("Art", "20970503", uid="1"), event("Law", "20970504", uid="2"))
    watcher.baseline(site.url())
    site["/"] = calendar(event("Art", "20970510", uid="3"), event("Law", "20970504", uid="4"))
    watcher.run()
    old, new = (row[0] for row in watcher.query("SELECT id FROM versions ORDER BY id"))
    html = client.get(f"/watch/w/compare?from={old}&to={new}").text
    assert re.findall(r"<(?:ins|del)\b[^>]*>(.*?)</", html) == ["3", "10"]
