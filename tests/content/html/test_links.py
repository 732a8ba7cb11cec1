import gzip

import pytest

from tests.support.comparing import read, rules, source, told, vary
from watcher.config.schema import Target
from watcher.content import gzipped
from watcher.content.selectors import Selection
from watcher.content.selectors.reading import select
from watcher.errors import UnreadableError
from watcher.noise.reading import read_document
from watcher.records import Source

TEXT = "<h1>Fees</h1><p>These are the fees of the music school for the coming year.</p>"
TABLE = "<table><tr><td><b>Tuition</b>\n fee<td>400<tr><td>Hostel (a, 'b')<td>120</table>"


def paths(html):
    return [link.removeprefix("https://example.edu") for link in read(TEXT + html).links]


def value(page, selector):
    return select(page, Selection.of(Target(url="", selector=selector)))


@pytest.mark.parametrize(
    "control",
    [
        """<a href="JavaScript:void(window.open(%27/n.html%27,'w'))">Notice</a>""",
        """<div ONCLICK="document.location = '/n.html'; return false">Notice</div>""",
        """<input type=button value=Notice onclick="location.assign('/n.html')">""",
        """<a href=# onclick="MM_openBrWindow('/n.html','','width=9')">Notice</a>""",
        """<table><tr data-href="/n.html"><td>Notice</table>""",
        """<select onchange="location=this.value"><option value="">Go<option value=/n.html>N""",
        """<select onchange="location.href='/'+this.value"><option value=n.html>Notice""",
    ],
)
def test_a_page_that_a_script_opens_is_a_link(control):
    assert paths(control) == ["/n.html"]


@pytest.mark.parametrize(
    "control",
    [
        """<button onclick="location='/deleteRow.php?id=3'">X</button>""",
        """<button onclick="location='/row?id=3&do=del'">X</button>""",
        """<button onclick="location='/row/3'">Remove</button>""",
        """<button onclick="if (confirm('Sure?')) location='/row/3'">X</button>""",
        """<button onclick="location='/row/' + id">Row</button>""",
        """<button onclick="openTab('fees'); fetch('/ping')">Fees</button>""",
        """<span data-href="/row/3" data-method="post">X</span>""",
        """<select onchange="this.form.submit()"><option value=/a>A</select>""",
    ],
)
def test_an_action_or_a_guess_is_no_link(control):
    assert paths(control) == []


def test_routes_are_links_but_anchors_are_not():
    hrefs = ["#/fees", "#!/staff", "#top", "#/", "#!", "#!/", "#/logout", "#!tab"]
    found = paths("".join(f'<a href="{href}">Go</a>' for href in hrefs) + '<p id="!tab">')
    assert [link.partition("#")[2] for link in found] == ["/fees", "!/staff"]


@pytest.mark.parametrize(
    ("encoding", "query"),
    [("gbk", "%D1%A7"), ("cp1252", "%26%2323398%3B"), ("utf-16", "%E5%AD%A6")],
)
def test_a_query_is_in_the_encoding_of_its_page(encoding, query):
    body = '<p><a href="/é?q=&#23398;&amp;r=%20">Fees</a>'.encode(encoding)
    page = Source(body, "https://example.edu/", f"text/html; charset={encoding}")
    assert read_document(page, rules()).links == (f"https://example.edu/%C3%A9?q={query}&r=%20",)


def test_contains_looks_at_all_the_text_of_an_element():
    page = source(TABLE)
    assert value(page, 'tr:has(td:contains("Tuition fee")) td:last-child') == "400"
    assert value(page, "tr:not(:contains(Tuition)) td + td") == "120"
    assert value(page, """td:contains("(a, 'b')") + td""") == "120"
    assert value(page, 'td:contains("tuition")') is None
    page = TEXT + TABLE.replace("400", "{}")
    assert not told(vary(page, "400", "450", ignore_selectors=['tr:contains("Tuition")']))
    assert told(vary(page, "400", "450", content_selectors=['tr:contains("Tuition")']))


def test_a_srcdoc_frame_is_part_of_its_page():
    inner = "<title>T</title><style>p{{}}</style><p>Term fee: {} EUR"
    page = TEXT + f'<iframe srcdoc="{inner}"></iframe>'
    assert told(vary(page, "40", "45")) == [("Term fee: 40 EUR", "Term fee: 45 EUR")]
    assert not told(vary(page, "40", "45", ignore_selectors=["iframe"]))
    assert not told(vary(page.replace("<iframe", "<iframe hidden"), "40", "45"))


def test_gzipped_data_is_read_whole_or_not_at_all(monkeypatch):
    packed = gzip.compress(b'{"seats": 4}' + b" " * 9000)
    assert value(Source(packed, "", "application/gzip"), "$.seats") == "4"
    with pytest.raises(UnreadableError, match="cut short"):
        value(Source(packed[:-9], "", ""), "$.seats")
    monkeypatch.setattr(gzipped, "MAX_INFLATED_BYTES", 5000)
    with pytest.raises(UnreadableError, match="inflates to over"):
        read_document(Source(packed, "", ""), rules())
