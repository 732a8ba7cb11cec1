import pytest

from tests.support.site import page

TEXT = (
    "<p>The college keeps a record of each student's marks, and shows it to nobody else.</p>" * 12
)
STORIES = [
    "A day in the print room",
    "The choir is home again",
    "Tea with our oldest student",
    "What the archivist found",
    "How the bells are rung",
    "Where the foxes sleep",
    "Who looks after the bees",
]


def with_box(entries, heading="From the hill", text=TEXT, to=()):
    box = "".join(
        f"<li><a href='https://stories.example/{entry.replace(' ', '-')}'>{entry}</a></li>"
        for entry in entries
    )
    aside = f"</main><div><h2>{heading}</h2><ul>{box}</ul></div>"
    return page("Privacy", text, to=to).replace("</main>", aside)


def alerts(site, watcher, pages):
    site["/"] = pages[0]
    watcher.baseline(site.url())
    found = []
    for site["/"] in pages[1:]:
        found.append(bool(watcher.run().told))
    return found


def test_teasers_that_come_back_are_rotation(site, watcher):
    turns = [STORIES[i : i + 2] for i in (0, 2, 4, 0, 5)]
    assert alerts(site, watcher, [with_box(each) for each in turns]) == [True, True, False, False]
    assert {held["rule"] for held in watcher("explain", "w", "--json").json} == {"rotation"}
    assert not watcher("replay", "w", "--json").json["alerts"]

    site["/"] = with_box(STORIES[1:3], text=TEXT + "<p>Marks are kept for six years.</p>")
    [change] = watcher.run()["changes"]
    assert [section["after"] for section in change["sections"]] == ["Marks are kept for six years."]

    site["/"] = with_box([STORIES[1], "Exams begin on 3 May 2027"])
    assert watcher.run().told


@pytest.mark.parametrize(
    "pages",
    [
        [with_box(STORIES[i : i + 2]) for i in range(5)],
        [with_box(STORIES[i : i + 2], "Notices") for i in (0, 2, 0, 2, 0)],
        [with_box([f"The library is {state}"]) for state in ("open", "closed") * 2 + ("open",)],
    ],
    ids=["never-back", "notices", "alternating"],
)
def test_history_alone_silences_no_notice(pages, site, watcher):
    assert all(alerts(site, watcher, pages))
