"""Headlines, and how items are shown, for real pairs of pages."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.samples import INFO, ODD, SITE, change, everywhere
from tests.support.site import page
from watcher import compare
from watcher.api.changes import render_changes
from watcher.notify.formatting import MessageFormat, body
from watcher.notify.messages import Notification
from watcher.records import ChangeKind
from watcher.report.headlines import MAX_LENGTH, headline
from watcher.report.safety import one_line

TABLE = "<table><tr><th>Fee<th>deadline{}<tr><td>Hostel<td>1 Feb<tr><td>Library<td>2 Feb</table>"
LIST = '<ul>{}<li><a href="/2">Parking at the festival</a><li><a href="/1">Library hours</a></ul>'
NEW = '<li><a href="/3">Revised exam timetable</a>'
JOBS = [{"id": n, "title": f"Gardener {n}", "url": f"{SITE}{n}", "pay": 20} for n in (1, 2)]
JOB = {"id": 3, "title": "Librarian", "url": f"{SITE}3", "pay": 31}


def between(before, after, content_type=""):
    found = compare(before, after, SITE, content_type=content_type)
    return change(sections=found.sections, fields=found.fields, items=found.items)


def edited(template, before, after):
    pages = (f"<main><h2>Exams</h2>{template.format(side)}</main>" for side in (before, after))
    return between(*pages)


@pytest.mark.parametrize(
    ("template", "before", "after", "said"),
    [
        (
            TABLE.format("<tr><td>Exam fee<td>{} Jan"),
            "10",
            "5",
            "Exam fee: deadline 10 Jan → 5 Jan",
        ),
        (
            "<table><tr><th>No.<th>Paper<th>Room<tr><td>1<td>Piano<td>{}<tr><td>2<td>Harp<td>C",
            "A",
            "B",
            "Piano: Room A → B",
        ),
        (
            "<p>Read this. The fee is due on {} May.",
            "10",
            "5",
            "Exams: The fee is due on 10 → 5 May",
        ),
        (
            "<p>Bring version {} with you",
            "8.1.2",
            "8.1.3",
            "Exams: Bring version 8.1.2 → 8.1.3 with you",
        ),
        (
            "<p>It is £{} and starts on 3 May.",
            "90",
            "95",
            "Exams: It is £90 → £95 and starts on 3 May",
        ),
        (
            "<p>It is £{} and starts on 3 May, unless too few people have booked.",
            "90",
            "95",
            "Exams: It is £90 → £95 and starts on 3…",
        ),
        ("<p>{}", "Available", "Not available", "Exams: Available → Not available"),
        (
            "<p>Students may {} bring a phone.",
            "",
            "not",
            "Exams: added “not” in “Students may not bring a phone”",
        ),
        ("<p>報名費は{}円です。", "4000", "4500", "Exams: 報名費は4000 → 4500円です"),
        ("<p>رسوم الامتحان {} دينارا", "40", "45", "Exams: رسوم الامتحان 40 ← 45 دينارا"),
        ('<p><a href="/{}.pdf">Dates</a>', "may", "june", "Exams: “Dates” now links to june.pdf"),
        (LIST, "", NEW, "New: Revised exam timetable"),
        (LIST, NEW, "", "Removed: Revised exam timetable"),
        (
            LIST,
            "",
            f'{NEW}<li><a href="/4">Hall tickets</a>',
            "New: Revised exam timetable (+1 more)",
        ),
    ],
)
def test_an_edit_is_named_by_its_label_and_its_words(template, before, after, said):
    assert headline(edited(template, before, after)) == said


@pytest.mark.parametrize(
    ("kind", "members", "said"),
    [
        ("added", {}, "New: Fees"),
        ("added", {"backfill": True}, "Now watched: Fees"),
        ("removed", {"title": ""}, "Removed: example.edu/fees"),
        ("moved", {"to": f"{SITE}costs"}, "Moved: Fees to /costs"),
        (
            "unreachable",
            {"note": "Failed in this run: HTTP 503. Wait."},
            "Unreachable: Fees — HTTP 503",
        ),
        ("recovered", {"pages": ["a", "b"]}, "Recovered: 2 pages"),
        (
            "sitewide",
            {"title": "", "pages": ["a", "b"]},
            "Tuition: The fee is 40 → 45 a term (on 2 pages)",
        ),
        ("sitewide", {"title": "New theme on 9 pages"}, "New theme on 9 pages"),
        ("changed", {"sections": []}, "Changed: Fees"),
    ],
)
def test_every_kind_of_change_has_one(kind, members, said):
    assert headline(change(kind=ChangeKind(kind), **members)) == said


def test_a_site_wide_edit_under_no_heading_is_not_named_after_a_page():
    found = between("<p>Call 555 0142</p>", "<p>Call 555 0199</p>")
    found = change(kind=ChangeKind.SITEWIDE, title="", pages=["a", "b"], sections=found.sections)
    assert headline(found) == "Site-wide: Call 555 0142 → 0199 (on 2 pages)"


@settings(derandomize=True, deadline=None)
@given(
    *[st.lists(st.sampled_from([*"a1 .|-\n`#é試", "\n| --- |\n", ODD, "x" * 70])).map("".join)] * 2
)
def test_a_headline_is_one_short_line(before, after):
    for each in (change(before=before, after=after), everywhere(after)):
        said = headline(each)
        assert said == one_line(said)
        assert 0 < len(said) <= MAX_LENGTH


def test_a_target_is_named_by_its_label_in_a_run_a_diff_and_a_feed(site, watcher):
    site["/"] = page("Shop", "<p id=price>€249.00</p>")
    watcher.baseline(targets=[{"url": site.url(), "selector": "#price", "label": "Kettle"}])
    site["/"] = page("Shop", "<p id=price>€199.00</p>")
    said = "Kettle: 249.00 → 199.00 EUR (−20%)"
    assert [each["headline"] for each in watcher.run()["changes"]] == [said]
    assert [each["headline"] for each in watcher("diff", "w", "--json").json] == [said]
    assert json.loads(watcher("changes", "--format", "jsonfeed").out)["items"][0]["title"] == said


def test_a_headline_holds_no_piece_of_a_key_that_became_known_later(site, watcher):
    key = "k9Xq2-Vb7Lm4-Tz8Rw3"
    site["/"] = page("Account", "<p>Welcome.</p>")
    watcher.baseline(site.url())
    site["/"] = page("Account", f"<p>Welcome.</p><p>{'a' * 72}:{key}</p>")
    assert key[:5] in watcher.run()["changes"][0]["headline"]
    watcher.edit(headers={"X-Api-Key": key})
    for fmt in ("json", "text", "atom"):
        assert key[:5] not in watcher("changes", "--format", fmt).out


def everything_people_read(found):
    notification = Notification(id="1", watch="w", changes=[found])
    texts = [body(notification, form, lambda _: True) for form in MessageFormat]
    return [*texts, *(render_changes(INFO, [found], fmt) for fmt in ("text", "md", "atom"))]


def test_a_new_row_is_an_item_whose_cells_are_named_by_their_columns():
    found = edited(TABLE, "", '<tr><td><a href="/fee">Late exam fee</a><td>10 Jan')
    for text in everything_people_read(found):
        assert text.count("Late exam fee") == 2  # the headline and the item
        assert text.count("deadline: 10 Jan") == text.count("deadline") == 1
        assert f"{SITE}fee" in text


def test_a_new_record_is_an_item():
    found = between(json.dumps(JOBS), json.dumps([JOB, *JOBS]), "application/json")
    assert headline(found) == "New: Librarian"
    for text in everything_people_read(found):
        assert (text.count("Librarian"), text.count("pay: 31")) == (2, 1)


@pytest.mark.parametrize("is_new", [True, False])
def test_an_unchanged_header_is_neither_added_nor_removed(is_new):
    table = "| Fee | Due |\n| --- | --- |\n| Exam | May |"
    found = change(**{"before": "", "after": table} if is_new else {"before": table, "after": ""})
    for text in everything_people_read(found):
        assert text.count("Due") == 1
        assert text.index("Due") < text.rindex("Exam")
        assert not any(each in text for each in ("+ Fee", "- Fee", "• Fee", "th>", "th&gt;"))
