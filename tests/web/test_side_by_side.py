"""Side by side marks what a run tells, and nothing else."""

import json
import textwrap

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.pdfs import pdf
from tests.support.site import Reply, page

SAME = "reads the same"


class Shown:
    def __init__(self, html):
        tree = LexborHTMLParser(html)
        self.text = tree.css_first("main").text()
        self.removed, self.added = ([n.text().strip() for n in tree.css(t)] for t in ("del", "ins"))
        self.rows, self.marked = (
            [tuple(side.text() for side in row.css("p")) for row in tree.css(selector)]
            for selector in ("div.pair", "div.pair.differs")
        )
        self.labels = [node.text() for node in tree.css(".pair-label")]
        self.folded = "".join(node.text() for node in tree.css(".comparison details"))
        assert not tree.css("main script, main img")


@pytest.fixture
def compared(client, site, watcher):
    """Runs a watch on each reply in turn, and opens its first version beside its last."""

    def compare(*replies, selector=None, **settings):
        site["/"] = replies[0]
        if selector:
            watcher.baseline(targets=[{"url": site.url(), "selector": selector}], **settings)
        else:
            watcher.baseline(site.url(), max_depth=0, crawl_mode="links", **settings)
        for reply in replies[1:]:
            site["/"] = reply
            assert watcher.run()["changes"]
        listed = LexborHTMLParser(client.get(f"/watch/w/timeline?url={site.url()}").text)
        links = [node.attributes["href"] for node in listed.css("a[href*='/version/']")]
        ids = [int(link.split("/")[4]) for link in links]
        response = client.get(f"/watch/w/compare?from={min(ids)}&to={max(ids)}")
        assert response.status_code == 200, response.text
        return Shown(response.text)

    return compare


def table(*rows):
    cells = "".join(f"<tr><td>{name}<td>{fee}" for name, fee in rows)
    return page("Fees", f"<table><tr><th>Fee<th>Amount{cells}</table>")


def as_json(value):
    return Reply(json.dumps(value), content_type="application/json")


def wrapped(width, *paragraphs):
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width)]
    return Reply(pdf(lines), content_type="application/pdf")


def test_changed_fields_are_shown_and_marked(compared):
    def home(title, description, robots):
        head = f'<meta name=description content="{description}"><meta name=robots content={robots}>'
        return page("Fees", head=head).replace("<title>Fees", f"<title>{title}")

    shown = compared(
        home("Fees", "What it costs", "all"), home("Charges", "What it cost", "noindex")
    )
    assert SAME not in shown.text
    assert shown.labels == ["Title", "Description", "noindex"]
    assert shown.marked == [
        ("Fees", "Charges"),
        ("What it costs", "What it cost"),
        ("false", "true"),
    ]


def test_a_changed_main_heading_is_marked_once_in_its_place(compared):
    before = page("Fees").replace("<h1>", "<p>For all students of the college.</p><h1>")
    shown = compared(before, before.replace("<h1>Fees", "<h1>Fees and grants"))
    assert shown.marked == [("Fees", "Fees and grants")] == shown.rows[1:2]


def test_a_changed_link_is_shown_beside_changed_words_too(compared, site):
    def home(name, day):
        form = f"<p>Fill in <a href='/{name}.pdf'>the form</a> and bring it along.</p>"
        return page("Apply", f"{form}<p>Send <a href='/{name}-cv.pdf'>your CV</a> by {day}.</p>")

    shown = compared(home("old", "Monday"), home("new", "Friday"))
    assert (shown.removed, shown.added) == (["old", "Monday", "old"], ["new", "Friday", "new"])
    assert site.url("/new.pdf") in shown.marked[0][1]


def test_an_inserted_row_does_not_shift_the_others(compared):
    shown = compared(
        table(("Tuition", "4,000"), ("Hostel", "900")),
        table(("Application", "25"), ("Tuition", "4,200"), ("Hostel", "900")),
    )
    assert shown.rows[-3:] == [
        ("", "Application | 25"),
        ("Tuition | 4,000", "Tuition | 4,200"),
        ("Hostel | 900", "Hostel | 900"),
    ]
    assert (shown.removed, shown.added) == (["4,000"], ["Application | 25", "4,200"])


def test_of_equal_blocks_the_edited_one_is_marked(compared):
    def halls(*states):
        sections = zip(("North", "South", "East"), states, strict=True)
        return page("Halls", "".join(f"<h2>{hall}</h2><p>{state}</p>" for hall, state in sections))

    shown = compared(halls("Open", "Open", "Open"), halls("Open", "Closed", "Open"))
    assert shown.marked == [("Open", "Closed")]
    assert shown.rows[shown.rows.index(("South", "South")) + 1] == ("Open", "Closed")


def test_a_removed_block_stays_in_its_place(compared):
    shown = compared(
        table(("Tuition", "4,000"), ("Library", "30"), ("Hostel", "900")),
        table(("Tuition", "4,000"), ("Hostel", "900")),
    )
    assert shown.marked == [("Library | 30", "")] == shown.rows[-2:-1]


def test_one_edit_in_a_reordered_json_list_is_one_mark(compared):
    courses = [
        {"id": n, "name": name, "fee": n * 100} for n, name in enumerate(("Art", "Law", "Music"), 1)
    ]
    edited = [courses[2], {**courses[0], "fee": 150}, courses[1]]
    shown = compared(as_json({"courses": courses}), as_json({"courses": edited}))
    assert (shown.removed, shown.added) == (["100"], ["150"])
    assert [row for row in shown.rows if row[0] != row[1]] == [("fee: 100", "fee: 150")]
    assert shown.labels == ["courses: Music", "courses: Art", "courses: Law"]


RULES = (
    "Students who live in the hostel must sign the register every evening before the gates "
    "close, and must tell the warden in writing before they spend a night away from the campus."
)


def test_a_rewrapped_pdf_paragraph_is_not_marked(compared):
    shown = compared(
        wrapped(50, RULES, "Charges", "The deposit is 400."),
        wrapped(70, RULES, "Charges", "The deposit is 450."),
    )
    assert shown.marked == [("The deposit is 400.", "The deposit is 450.")]
    assert " ".join(old for old, _ in shown.rows if old).startswith(RULES)
    assert " ".join(new for _, new in shown.rows if new).startswith(RULES)


def test_a_word_that_rewraps_a_pdf_paragraph_is_the_only_mark(compared):
    shown = compared(wrapped(50, RULES), wrapped(50, RULES.replace("Students", "Undergraduates")))
    assert (shown.removed, shown.added) == (["Students"], ["Undergraduates"])


def notice(fee, views):
    rules = [f"<p>Rule {name} applies to every resident.</p>" for name in "ABCDEFGHIJKLMNOPQRST"]
    rules.insert(10, f"<p>Views: {views}</p>")
    return page("Hostel", f"<p>A room costs {fee} &lt;script&gt;.</p>{''.join(rules)}")


def test_a_held_back_difference_is_visible_but_not_marked(compared):
    shown = compared(notice(400, 10), notice(450, 11))
    assert shown.marked == [("A room costs 400 <script>.", "A room costs 450 <script>.")]
    assert ("Views: 10", "Views: 11") in shown.rows
    assert "Rule E" in shown.folded
    assert "Views" not in shown.folded


def test_versions_that_differ_only_in_noise_read_the_same(compared):
    shown = compared(notice(400, 10), notice(450, 11), notice(400, 12))
    assert SAME in shown.text
    assert not shown.marked
    assert ("Views: 10", "Views: 12") in shown.rows


def test_a_target_marks_the_lines_that_its_change_tells(compared):
    def box(*lines):
        return page("Hall", f"<div id=box>{''.join(f'<p>{line}</p>' for line in lines)}</div>")

    shown = compared(
        box("Views: 10", "Tuition is 4,000", "Ask at the desk"),
        box("Views: 11", "Applying costs 25", "Tuition is 4,200", "Ask at the desk"),
        selector="#box",
    )
    assert shown.marked == [("", "Applying costs 25"), ("Tuition is 4,000", "Tuition is 4,200")]
    assert shown.rows[0] == ("Views: 10", "Views: 11")


def test_a_target_that_stops_matching_says_so(compared):
    shown = compared(page("Hall", "<p id=fee>400</p>"), page("Hall"), selector="#fee")
    assert SAME not in shown.text
    assert shown.removed == ["400"]
    assert "(no match)" in shown.text
