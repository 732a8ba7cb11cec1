from selectolax.lexbor import LexborHTMLParser

from tests.support.site import page
from watcher import compare
from watcher.records import Change, ChangeKind
from watcher.report.redline import redline

URL = "https://example.test/"


def redline_of(before, after, **fields):
    found = compare(page("Terms", before), page("Terms", after), URL)
    change = Change(
        kind=ChangeKind.CHANGED, sections=found.sections, items=found.items, **{"url": URL} | fields
    )
    return redline("Changes", "", [change])


def lines(html):
    """The marked lines, as in "a [-old-]{+new+} word"."""
    for tag, (start, end) in {"del": ("[-", "-]"), "ins": ("{+", "+}")}.items():
        html = html.replace(f"<{tag} ", f"{start}<{tag} ").replace(f"</{tag}>", f"</{tag}>{end}")
    found = [node.text() for node in LexborHTMLParser(html).css("h2 ~ p, td")]
    return [line for line in found if "[-" in line or "{+" in line]


def test_an_edited_line_is_shown_once_among_those_that_came_and_went():
    before = "<p>We never sell data.</p><p>Notice is 30 days for any plan.</p>"
    after = "<p>Notice is 14 days for any plan.</p><p>Disputes go to arbitration in Köln.</p>"
    assert lines(redline_of(before, after)) == [
        "[-We never sell data.-]",
        "Notice is [-30-]{+14+} days for any plan.",
        "{+Disputes go to arbitration in Köln.+}",
    ]


def test_a_cell_and_a_link_address_are_marked_in_place():
    body = (
        "<table><tr><th>Plan</th><th>Fee</th></tr><tr><td>Basic</td><td>{}</td></tr></table>"
        "<p>See the <a href='/{}'>list of processors</a> and <a href='/faq'>answers</a>.</p>"
    )
    assert lines(redline_of(body.format(40, "old"), body.format(45, "new"))) == [
        "[-40-]{+45+}",
        f"See the list of processors <{URL}[-old-]{{+new+}}> and answers.",
    ]


def test_it_is_one_file_that_needs_no_colour_and_keeps_page_text_as_text():
    markup = "<img src=x onerror=alert(1)> &amp; é"
    shown = markup.replace("&", "&amp;").replace("<", "&lt;")
    html = redline_of("<p>Gone</p>", f"<p>{shown}</p>", title=markup, url="javascript:alert(1)")
    tree = LexborHTMLParser(html)
    assert html.isascii()
    assert not tree.css("img, script, link, style, a, [class]")
    assert f"{{+{markup}+}}" in lines(html)
    assert all("line-through" in node.attributes["style"] for node in tree.css("del"))
    assert all("underline" in node.attributes["style"] for node in tree.css("ins"))


def test_the_command_writes_it_and_replaces_no_other_file(watcher, site, tmp_path):
    site["/"] = page("Terms", "<p>Notice is 30 days.</p>")
    watcher.baseline(site.url())
    site["/"] = page("Terms", "<p>Notice is 14 days.</p>")
    watcher.run()
    output = tmp_path / "redline.html"
    for which, period in ((["/"], "From version 1 ("), (["--from", 1], "From run 1 (")):
        assert watcher("diff", "w", *which, "--output", output).code == 0
        assert lines(output.read_text()) == ["Notice is [-30-]{+14+} days."]
        assert period in output.read_text()
    output.write_text("My notes")
    assert (watcher("diff", "w", "-o", output).code, output.read_text()) == (2, "My notes")
    flags = "--format", "text", "--force", "--fail-on-change"
    assert watcher("diff", "w", "-o", output, *flags).code == 1
    assert output.read_text() == watcher("diff", "w", "--format", "text").out
