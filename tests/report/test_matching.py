import pytest

from watcher.records import Change, ChangeKind
from watcher.report.matching import mentions, occurs

TABLE = "| Exam | Room |\n| --- | --- |\n"


def edited(before, after):
    section = {"heading": "Exams", "path": [], "kind": "edited", "before": before, "after": after}
    return Change(kind=ChangeKind.CHANGED, url="https://u.test/", title="Exams", sections=[section])


@pytest.mark.parametrize(
    ("before", "after", "word", "is_found"),
    [
        ("", "The EXAMS begin", "exam", True),
        ("", "The exams begin", '"exam"', False),
        ("", "Prüfung am Montag", "prufung", True),
        ("", "A **revised** time-table", "revised time table", True),
        ("", "期末考试安排", "考试", True),
        ("", "The department", "art", False),
        ("", "[Notice](https://u.test/exam.pdf)", "exam", False),
        ("", "Anything", "?!", False),
        ("The exam is on 3 May", "", "exam", False),
        ("The exam is on 3 May", "The exam is on 4 June", "exam", False),
        ("The exam is on 3 May", "The exam is on 4 June", "june", True),
        ("The exam is on 3 May", "The exam is cancelled", "exam is cancelled", True),
        ("- Exam fees are due", "- Hall tickets for the winter exam", "exam", True),
        ("", f"{TABLE}| Maths | 4 |", "exam", False),
    ],
)
def test_only_added_words_count(before, after, word, is_found):
    assert mentions(edited(before, after), ["absent", word]) is is_found


def test_a_new_page_counts_with_its_title_and_a_phrase_may_span_lines():
    assert mentions(Change(kind=ChangeKind.ADDED, url="https://u.test/", title="Exams"), ["exam"])
    assert occurs(["the hall", "tickets are out"], ["hall tickets"])
