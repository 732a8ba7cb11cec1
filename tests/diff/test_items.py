import json

import pytest

from tests.support.comparing import ARTICLE, URL
from watcher import compare

JOBS = ["Piano teacher", "Night porter", "Head gardener", "Laboratory assistant"]


def link(title):
    return f"https://example.edu/jobs/{title.replace(' ', '-')}"


def listed(template, around="{}", numbered=False):
    def page(titles, edited=None):
        entries = (
            template.format(
                number=number,
                title=title,
                url=link(title),
                hours="Part time" if title == edited else "Full time",
            )
            for number, title in enumerate(titles, 1)
        )
        return ARTICLE + around.format("".join(entries))

    return page


def as_json(titles, edited=None):
    jobs = [
        {"id": link(x)[-9:], "title": x, "url": link(x), "hours": "Part" if x == edited else "Full"}
        for x in titles
    ]
    return json.dumps({"jobs": jobs})


SHAPES = {
    "rows": listed(
        "<tr><td>{number}<td>{title}<td>{hours}<td><a href={url}>Apply now</a>",
        "<table><tr><th>No.<th>Post<th>Hours<th>{}</table>",
    ),
    "entries": listed("<li><a href={url}>{title}</a> ({hours})", "<ul>{}</ul>"),
    "cards": listed(
        "<div class=job><h3>{title}</h3><p>{hours}<p><a href={url}>Read more</a></div>"
    ),
    "tag-first": listed("<div class=job><p>{hours}<p><a href={url}>{title}</a></div>"),
    "with-lists": listed(
        "<article><a href={url}>{title}</a><ul><li>{hours}<li>Leeds</ul></article>"
    ),
    "headings": listed("<h3><a href={url}>{title}</a></h3><p>{hours}</p>"),
    "terms": listed("<dt><a href={url}>{title}</a><dd>{hours}", "<dl>{}</dl>"),
    "json": as_json,
}
each_shape = pytest.mark.parametrize("page", SHAPES.values(), ids=SHAPES)


def items(before, after, **settings):
    found = compare(before, after, URL, settings=settings)
    return [(item["kind"], item["title"]) for item in found.items]


def shown(before, after):
    return " ".join(x["before"] + x["after"] for x in compare(before, after, URL).sections)


@each_shape
def test_a_new_record_is_one_item(page):
    before, after = page(JOBS), page(["Librarian", *JOBS])
    [item] = compare(before, after, URL).items
    assert (item["kind"], item["title"], item["url"]) == ("added", "Librarian", link("Librarian"))
    assert "Full" in item["text"]
    assert not any(job in shown(before, after) for job in JOBS)


@each_shape
def test_an_edited_record_keeps_its_identity_when_it_moves(page):
    assert items(page(JOBS), page(JOBS, JOBS[1])) == [("edited", JOBS[1])]
    after = page(["Librarian", *JOBS], JOBS[1])
    assert items(page(JOBS), after) == [("added", "Librarian"), ("edited", JOBS[1])]


@each_shape
@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_removal_is_told(page, place):
    assert items(page(JOBS), page(JOBS[:place] + JOBS[place + 1 :])) == [("removed", JOBS[place])]


@each_shape
def test_a_record_that_is_pushed_off_the_end_is_no_news(page):
    before, after = page(JOBS), page(["Librarian", *JOBS[:-1]])
    found = compare(before, after, URL)
    assert [(item["kind"], item["title"]) for item in found.items] == [("added", "Librarian")]
    assert not any(section["before"] for section in found.sections)
    assert "pushed-off-the-end" in {held.rule for held in found.suppressed}
    assert ("removed", JOBS[-1]) in items(before, after, disabled_rules=["pushed-off-the-end"])


@pytest.mark.parametrize(
    ("before", "after", "removed"),
    [
        (JOBS, ["Librarian", *JOBS[:2]], JOBS[2:]),
        (JOBS, ["Librarian", JOBS[0], *JOBS[2:]], JOBS[1:2]),
        (JOBS, [*JOBS[:-1], "Librarian"], JOBS[-1:]),
        (
            ["Baker", "Cook", "Driver", "Nurse", "Welder"],
            ["Actor", "Baker", "Cook", "Driver", "Nurse"],
            ["Welder"],
        ),
    ],
    ids=["list-shrinks", "from-the-middle", "replaced", "register"],
)
def test_another_removal_beside_a_new_record_is_told(before, after, removed):
    page = SHAPES["entries"]
    assert [
        title for kind, title in items(page(before), page(after)) if kind == "removed"
    ] == removed


def test_in_a_list_by_date_it_is_the_past_that_is_pushed_off():
    page = listed("<li>{title} May 2027: concert", "<ul>{}</ul>")
    assert [kind for kind, _ in items(page("3456"), page("4567"))] == ["added"]
    assert sorted(kind for kind, _ in items(page("3456"), page("2345"))) == ["added", "removed"]


def test_a_clause_that_goes_as_another_comes_is_told():
    page = listed("<li>{title}", "<ul>{}</ul>")
    clauses = ["We keep your marks.", "We keep your address.", "We never sell your data."]
    after = [clauses[0], "We may record calls.", clauses[1]]
    assert ("removed", clauses[2]) in items(page(clauses), page(after))


def test_the_first_record_of_an_empty_list_is_an_item():
    assert items(ARTICLE + "<p>No posts.</p>", SHAPES["headings"](["Librarian"])) == [
        ("added", "Librarian")
    ]


def test_a_link_that_joins_a_panel_is_an_item_of_its_own():
    panels = "<div class=panel><h2>Orders</h2>{}</div><div class=panel><h2>Help</h2><p>Ask.</div>"
    page = listed("<p><a href={url}>{title}</a>", panels)
    assert items(page(JOBS[:1]), page(JOBS[:2])) == [("added", JOBS[1])]


def test_a_row_is_not_named_after_its_download():
    page = listed(
        "<tr><td>{title}<td><a href={url}>Attachment {number}0 KB</a>", "<table>{}</table>"
    )
    assert items(page(JOBS[:2]), page(JOBS[:3])) == [("added", JOBS[2])]


def test_each_link_of_a_ticker_is_an_item():
    page = listed("<a href={url}>{title}</a> | ", "<marquee>{}</marquee>")
    assert items(page(JOBS), page(["Senior librarian", *JOBS[:-1]])) == [
        ("added", "Senior librarian")
    ]


def test_an_edited_paragraph_is_no_item():
    assert not items(ARTICLE + "<p>The fee is 40.</p>", ARTICLE + "<p>The fee is 45.</p>")


def test_numbered_rows_that_swap_are_told():
    page = SHAPES["rows"]
    assert set(items(page(JOBS), page([JOBS[1], JOBS[0], *JOBS[2:]]))) == {
        ("edited", JOBS[0]),
        ("edited", JOBS[1]),
    }


def test_figures_by_year_are_no_serial_numbers():
    rows = "<table><tr><td>2026<td>{} pounds<tr><td>2027<td>{} pounds</table>"
    found = compare(ARTICLE + rows.format(400, 450), ARTICLE + rows.format(350, 400), URL)
    assert "2026" in found.sections[0]["after"] and "2027" in found.sections[0]["after"]
