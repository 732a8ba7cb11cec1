import pytest

from tests.support.comparing import ARTICLE, compare, held_by, read, rules, source, told, vary
from watcher.diff.blocks import compare_documents
from watcher.diff.describe import describe, opening

PARAGRAPH = "<p>Students who need longer to pay should write to the bursar in good time.</p>"


def outline(result):
    return [(section["path"], section["kind"]) for section in result.sections]


def test_an_edit_is_told_under_its_headings():
    result = vary("<h1>Fees</h1><h2>Lab</h2><p>Same<p>Fee: {}<h2>Gym</h2><p>Free", "40", "45")
    section = {"heading": "Lab", "path": ["Fees", "Lab"], "kind": "edited"}
    assert result.to_dict() == {
        "changed": True,
        "category": "body",
        "sections": [{**section, "before": "Fee: 40", "after": "Fee: 45"}],
        "fields": {},
        "items": [],
        "facts": [],
        "suppressed": [],
    }


def test_a_section_that_comes_or_goes_leaves_the_rest_alone():
    template, section = "<h2>A</h2><p>Free{}<h2>C</h2><p>Free", "<h2>B</h2><p>Free"
    assert outline(vary(template, "", section)) == [(["B"], "added")]
    assert outline(vary(template, section, "")) == [(["B"], "removed")]


@pytest.mark.parametrize("fee", ["40", "45"])
def test_a_heading_is_paired_with_the_one_over_the_same_text(fee):
    result = compare(
        "<h2>Fees</h2><p>The fee is 40 a year.",
        f"<h2>News</h2><p>We have a new dean.<h2>Tuition</h2><p>The fee is {fee} a year.",
    )
    assert outline(result) == [(["News"], "added"), (["Tuition"], "edited")]
    assert told(result)[1][0].startswith("## Fees")


def test_a_section_after_a_renamed_one_is_the_added_one():
    result = compare("<h2>Fees</h2><p>Forty", "<h2>Tuition</h2><p>Forty<h2>News</h2><p>A dean")
    assert outline(result) == [(["Tuition"], "edited"), (["News"], "added")]


def test_a_renamed_heading_is_one_edit_and_names_its_section():
    result = compare("<h2>Cost</h2><p>a<p>b<p>c", "<h2>Fees</h2><p>a<p>c")
    assert outline(result) == [(["Fees"], "edited")]
    assert told(result) == [("## Cost\n\nb", "## Fees")]


def test_what_moves_within_a_renamed_section_is_held_back():
    result = compare(
        "<h2>Cost</h2><p>Lab 4<p>Gym 5<p>Bus 6", "<h2>Fees</h2><p>Bus 6<p>Gym 5<p>Lab 4"
    )
    assert told(result) == [("## Cost", "## Fees")]
    assert [held.rule for held in result.suppressed] == ["moved"]


@pytest.mark.parametrize(
    ("template", "field"),
    [
        ("<title>{}</title><p>a", "title"),
        ("<h1>{}</h1><p>a", "h1"),
        ("<meta name=description content={}><p>a", "meta_description"),
    ],
)
def test_fields_are_structural(template, field):
    result = vary(template, "index", "noindex")
    assert (result.category, list(result.fields), result.sections) == ("structural", [field], [])
    assert vary(template + "<p>{}", "index", "noindex").category == "both"


def test_a_row_comes_with_its_header():
    result = vary("<table><tr><th>Item<th>Fee<tr><td>Gym<td>5<tr><td>Lab<td>{}</table>", "4", "6")
    assert told(result)[0][1] == "| Item | Fee |\n| --- | --- |\n| Lab | 6 |"


def test_a_link_whose_target_changed_shows_both_addresses():
    assert told(vary("<p><a href='/file?id={}'>Timetable</a>", "1", "2")) == [
        tuple(f"[Timetable](https://example.edu/file?id={n})" for n in (1, 2))
    ]


def test_a_long_code_block_shows_the_lines_that_differ():
    lines = "".join(f"line {n}\n" for n in range(30))
    assert told(vary(f"<pre>{lines}x = {{}}</pre>", "1", "2"))[0][1] == "```\nx = 2\n```"


def test_rewritten_blocks_are_paired_and_any_subset_can_be_described():
    before = read("<p>Start<p>The lab fee is 40<p>End<p>Old")
    after = read("<p>Start<p>Something else entirely<p>The lab fee is 45<p>End")
    edits = compare_documents(before, after, rules()).edits
    assert [(bool(e.old), bool(e.new), e.place, e.anchor) for e in edits] == [
        (False, True, 1, "Start"),
        (True, True, 1, "Start"),
        (True, False, 2, "End"),
    ]
    assert describe(edits[1:2]).sections[0]["after"] == "The lab fee is 45"
    assert describe([]).category is None


def test_a_new_page_opens_with_its_content():
    [section] = opening(read(f"<nav><a href=/>Home</a></nav>{ARTICLE}{PARAGRAPH * 50}"), rules())
    assert (section["heading"], section["kind"]) == ("Fees", "added")
    assert section["after"].startswith("Tuition")
    assert 500 < len(section["after"]) < 900
    assert len(opening(read("<p>" + "word " * 5000), rules())[0]["after"]) < 700


@pytest.mark.parametrize(
    "template",
    [
        "<h2>Basic</h2><p>{0}</p><h2>Pro</h2><p>{1}</p>",
        "<div class=c><b>Basic</b><p>{0}</p></div><div class=c><b>Pro</b><p>{1}</p></div>",
        "<div class=c><p>{0}</p><h3>Basic</h3></div><div class=c><p>{1}</p><h3>Pro</h3></div>",
        "<dl><dt>Basic<dd>{0}<dt>Pro<dd>{1}</dl>",
        "<p>Basic<p>{0}<p>Pro<p>{1}",
        "<p>Basic:<ul><li>{0}</ul><p>Pro:<ul><li>{1}</ul>",
        "<table><tr><td>Basic<td>{0}<tr><td>Pro<td>{1}</table>",
        "<ul><li>Basic<ul><li>{0}</ul><li>Pro<ul><li>{1}</ul></ul>",
    ],
)
@pytest.mark.parametrize("values", [("$10", "$20"), ("Open", "Closed"), ("Seats: 4", "Seats: 9")])
def test_swapped_values_are_a_change(template, values):
    assert compare(template.format(*values), template.format(*values[::-1])).changed


def test_a_name_that_goes_to_another_list_is_a_change():
    template = "<h2>Open</h2><ul><li>Gym{}</ul><h2>Closed</h2><ul>{}<li>Pool</ul>"
    assert compare(template.format("<li>Lab", ""), template.format("", "<li>Lab")).changed


def test_a_mark_that_goes_to_another_column_is_a_change():
    assert vary("<table><tr><td>Lab{}</table>", "<td>x<td>", "<td><td>x").changed


@pytest.mark.parametrize(
    ("around", "item"),
    [
        ("<ul>{}</ul>", "<li>{0}"),
        ("<p>Rooms:</p><ul>{}</ul>", "<li>{1}"),
        ("{}", "<p>{0}"),
        ("{}", "<h2>{0}</h2><p>{1}<p>Book now"),
        ("{}<p>See all", "<div class=c><p>{1}<h3>{0}</h3><p>Book now</div>"),
        ("{}", "<div class=c><p>New<p>{0}<p>{1}</div>"),
        ("<dl>{}</dl>", "<dt>{0}<dd>{1}"),
        ("<table>{}</table>", "<tr><td>{0}<td>{1}"),
    ],
)
@pytest.mark.parametrize("order", [(2, 0, 1), (2, 1, 0), (1, 0, 2)])
def test_reordering_is_only_a_move(around, item, order):
    items = [item.format(*values) for values in (("Gym", "$5"), ("Lab", "$9"), ("Pool", "$7"))]
    before, after = (
        "<h1>Rooms</h1>" + around.format("".join(x)) for x in (items, [items[i] for i in order])
    )
    assert held_by(compare(before, after)) == {"moved"}
    assert compare(before, after, order_matters=True).changed


def test_a_paragraph_that_goes_to_another_section_is_only_a_move():
    template = "<h2>A</h2><p>a</p>{}<h2>B</h2><p>b</p>{}"
    result = compare(template.format(PARAGRAPH, ""), template.format("", PARAGRAPH))
    assert held_by(result) == {"moved"}


def test_an_edit_among_moves_is_told_alone():
    assert told(compare("<ul><li>a<li>b<li>c<li>d 1", "<ul><li>c<li>a<li>b<li>d 2")) == [
        ("- d 1", "- d 2")
    ]


def test_a_listing_whose_ages_shift_is_quiet():
    def listing(age):
        return "".join(f"<p>Notice {'abcde'[n]}<p>{n + age} hours ago" for n in range(5))

    assert not compare(listing(2), listing(3)).changed
    assert not compare(listing(2), listing(3), order_matters=True).changed


@pytest.mark.parametrize(
    "after",
    [
        "<p>Lab fee:</p><p>40 a term</p>",
        "<div>Lab<br>fee: 40<br>a term</div>",
        "<table><tr><td>Lab fee:<td>40 a term</table>",
    ],
)
def test_the_same_words_in_new_markup_are_no_change(after):
    assert held_by(compare("<p>Lab fee: 40 a term</p>", after)) == {"rewrapped"}
    assert compare("<p>Lab fee: 45 a term</p>", after).changed


def test_numbers_that_run_together_are_a_change():
    assert compare("<p>1</p><p>20</p>", "<p>120</p>").changed


def test_one_line_among_many_alike_is_found():
    lines = [f"state {n % 7}" for n in range(9000)]
    before = source("\n".join(["a", *lines, "z"]), "text/plain")
    after = source("\n".join(["b", *lines[:5000], "new", *lines[5000:], "y"]), "text/plain")
    assert told(compare(before, after)) == [("```\na\nz\n```", "```\nb\nnew\ny\n```")]


def test_chrome_is_held_back_under_no_heading():
    result = compare(*(f"{ARTICLE}<footer>Run by {name}</footer>" for name in ("IT", "Estates")))
    assert [(held.rule, held.heading) for held in result.suppressed] == [("footer", "")]


def test_an_opening_leaves_out_what_is_only_noise():
    [section] = opening(
        read("<h1>Exams</h1><p>Visitors: 10,587</p><p>They start on 3 May.</p>"), rules()
    )
    assert section["after"] == "They start on 3 May."
