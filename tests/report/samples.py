"""Records for the tests of reports."""

from uuid import UUID

from watcher.records import Change, ChangeKind, Summary
from watcher.report.feeds import FeedInfo

SITE = "https://example.edu/"
INFO = FeedInfo("uni", "University", SITE, "2027-01-01T00:00:00Z")
ODD = "a < b & c ]]> \x1f\x00\x1b[2J\x9b\u202e\ud800\uffff end"


def section(before="", after="", heading="Tuition"):
    kind = "edited" if before else "added"
    return {"heading": heading, "path": [heading], "kind": kind, "before": before, "after": after}


def change(number=1, before="The fee is 40 a term.", after="The fee is 45 a term.", **members):
    usual = {
        "id": str(UUID(int=number)),
        "cursor": number,
        "watch": "uni",
        "run": 2,
        "detected_at": "2027-01-04T06:17:09Z",
        "kind": ChangeKind.CHANGED,
        "url": f"{SITE}fees",
        "title": "Fees",
        "sections": [section(before, after)],
    }
    return Change(**usual | members)


def backfill(numbers, run=2):
    return [
        change(n, kind=ChangeKind.ADDED, backfill=True, url=f"{SITE}old/{n}", run=run)
        for n in numbers
    ]


def everywhere(text):
    """A change with `text` in every place that a page can fill."""
    return change(
        title=text,
        url=SITE + text,
        to=text,
        note=text,
        pages=[text, SITE + text],
        fields={"title": {"before": "Old", "after": text}},
        sections=[section("Old", text, heading=text)],
    )


def summary(changes=(), **members):
    return Summary(**{"watch": "uni", "run": 2, "pages_ok": 198} | members, changes=list(changes))
