import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.report.samples import SITE, change, everywhere, section
from watcher.report.html import change_html


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><img src=x>",
        "[a](javascript:alert(1)) [b](data:text/html,x) <file:///etc/passwd>",
        "![logo](https://example.edu/logo.png)",
        "javascript:alert(1)",
        '" onclick="x',
    ],
)
def test_page_text_runs_nothing_and_loads_nothing(text):
    page = LexborHTMLParser(change_html(everywhere(text)))
    assert not page.css("script, img, [onclick], [src]")
    assert all(link.attributes["href"].startswith(SITE) for link in page.css("a"))


def section_html(one):
    return change_html(change(sections=[one]))


def test_an_image_is_a_link():
    html = section_html(section(after=f"![Map]({SITE}map.png)"))
    link = LexborHTMLParser(html).css_first("a")
    assert (link.text(), link.attributes["href"]) == ("Image: Map", f"{SITE}map.png")


def test_a_link_whose_target_alone_changed_shows_both_addresses():
    html = section_html(section(f"[Form]({SITE}old.pdf)", f"[Form]({SITE}new.pdf)"))
    assert f"{SITE}<del>old</del>.pdf" in html
    assert f"{SITE}<ins>new</ins>.pdf" in html


def test_words_are_marked_inside_tables_and_code():
    markdown = "| Course | Fee |\n| --- | --- |\n| A \\| B | {0} |\n\n```\nfee = {0}\n```"
    page = LexborHTMLParser(section_html(section(markdown.format(40), markdown.format(45))))
    assert [node.text() for node in page.css("td ins, pre ins")] == ["45", "45"]
    assert page.css_first("td").text() == "A | B"


@pytest.mark.parametrize("words", [1500, 100_000])
def test_an_edit_at_the_end_of_a_long_block_survives_the_cut(words):
    html = change_html(change(before="word " * words + "40", after="word " * words + "45"), 3000)
    assert "<ins>45</ins>" in html
    assert len(html) < 4000


def test_a_password_in_an_address_is_not_shown():
    assert "secret" not in change_html(change(url="https://me:secret@example.edu/"))
