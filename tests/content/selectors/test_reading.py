import pytest

from tests.support.pdfs import pdf
from watcher.config.schema import Target
from watcher.content.selectors import Selection, patterns, reading, select
from watcher.errors import UnreadableError
from watcher.records import Source

URL = "https://example.com/"
FEES = "<table id=fees><tr><td>Adult<td>40</table>"
FEED = """
<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:m="urn:m">
<entry><title><![CDATA[A & B]]></title><m:size>3</m:size></entry>
<entry><title>C<!-- x --></title><link href="/c"/></entry></feed>"""


def value(body, selector=None, kind=None, content_type="", quoted=False, **fields):
    selection = Selection.of(Target(url=URL, selector=selector, selector_type=kind, **fields))
    body = body if isinstance(body, bytes) else body.encode()
    return select(Source(body, URL, content_type), selection, quoted=quoted)


@pytest.mark.parametrize(
    ("body", "selector", "expected"),
    [
        (FEES, "#fees > tbody > tr > td", "Adult\n40"),
        (FEES, "//table/tbody/tr/td[2]", "40"),
        (FEES, "tr", "Adult | 40"),
        (FEES, ".price", None),
        (FEES, "boolean(//th)", "false"),
        (FEES, "number(//th)", None),
        (FEES, "sum(//td[2]) div 16", "2.5"),
        (FEES, "//x:td", None),
        ("<table><tr><td><p>a<p>b</table>", "td", "a\nb"),
        ("<p class=a></p>", ".a", ""),
        ("<i class=a>1</i><b>2</b>", "b, i, .a", "1\n2"),
        ("<p>a<br>b<style>x</style><!--c--> &lt;d&gt;", "p", "a\nb <d>"),
        ("<title> A  B </title>", "title", "A B"),
        ("<script>a < b</script>", "script", "a < b"),
        ("<pre><code><b>a</b>\n  b</code></pre>", "code", "a\n  b"),
        ("<select><option>a<option>b</select>", "select", "a\nb"),
        ("<p @click=x :a=b a\x01=c>4\x010<o:p>!</o:p><!-- a--b- -->", "//p/text()", "4 0"),
        ("<p>a<!--b-->c", "//comment()", "b"),
        ("<div>\n<b>a</b>\n b </div>", "//div/text()", "b"),
        pytest.param("<div>" * 3000 + "<b>deep", "//b", "deep", id="deep"),
        (FEED, "//entry/title/text()", "A & B\nC"),
        (FEED, "//entry[1]", "A & B\n3"),
        (FEED, "//m:size", "3"),
        (FEED, "//*[local-name()='link']/@href", "/c"),
        ('{"a": false, "b": 0, "c": null, "d": ""}', "$.*", "false\n0\nnull\n"),
        ('{"a": ""}', "$.a", ""),
        ('{"a": 1}', "$.b", None),
        ('"[1]"', "$[0]", None),
        ('"[1"', "$", "[1"),
        ('[{"p": 19.99}, {"p": 5}]', "$[?@.p == 19.99].p", "19.99"),
        ("[9007199254740992, 9007199254740993]", "$[?@ == 9007199254740993]", "9007199254740993"),
        ('["API v2", "Web", 3]', "$[?(@ =~ 'API')]", "API v2"),
        ('["a/b", "ab"]', r"$[?@ =~ /a\/b/ && @ != 'x']", "a/b"),
        ("<html><title>T</title><nav>Menu</nav><p>Hi<script>x</script>", None, "Menu\nHi"),
        ('{"b":1,"a":2}', None, '{\n  "a": 2,\n  "b": 1\n}'),
        ("[draft] notes", None, "[draft] notes"),
        ("", None, ""),
    ],
)
def test_values(body, selector, expected):
    assert value(body, selector) == expected


def test_css_works_on_xml():
    assert value(FEED, "entry > title", "css", join_with=", ") == "A & B, C"


def test_a_regex_reads_the_decoded_source():
    body = "<b>Preis: 40 €</b>".encode("cp1252")
    assert value(body, r"(\d+ €)</b>", "regex", "text/html; charset=windows-1252") == "40 €"
    assert value("a12", r"\d*", "regex") == "12"


def test_quotes_tell_a_string_from_its_lookalike():
    body = '["40", 40, "true", "up"]'
    assert value(body, "$[*]", join_with=" ") == "40 40 true up"
    assert value(body, "$[*]", join_with=" ", quoted=True) == '"40" 40 "true" up'


def test_a_binary_file_is_its_digest():
    first, second = (value(b"\x7fELF\2\1\1\0\0\0\0" + end) for end in (b"a", b"b"))
    assert first.startswith("12 bytes, SHA-256 ")
    assert first != second


@pytest.mark.parametrize(
    ("body", "fields", "reason"),
    [
        ("<html>", {"selector": "$.a"}, "invalid JSON"),
        ("<html>", {"mode": "json"}, "invalid JSON"),
        ('{"a":', {"content_type": "application/json"}, "invalid JSON"),
        ("<rss><item>", {"selector": "//item"}, "invalid XML"),
        ("a" * 60 + "!", {"selector": "(a|aa)+$", "kind": "regex"}, "took more than"),
        (f'["{"a" * 60}!"]', {"selector": "$[?@ =~ /(a|aa)+$/]"}, "took more than"),
        (f'["{"a" * 60}!"]', {"selector": "$[?match(@, '(a|aa)+')]"}, "took more than"),
        pytest.param("a" * 100_001, {"selector": "a", "kind": "regex"}, "matches", id="many"),
        pytest.param("<div>" * 30_000, {"selector": "div"}, "nested", id="deep"),
    ],
)
def test_unreadable_sources(body, fields, reason, monkeypatch):
    monkeypatch.setattr(reading, "MOST_MATCHES", 100_000)
    if reason == "took more than":
        monkeypatch.setattr(patterns, "PATTERN_SECONDS", 0.02)
    with pytest.raises(UnreadableError, match=reason):
        value(body, **fields)


def test_xml_never_reads_a_local_file(tmp_path):
    (file := tmp_path / "private").write_text("private")
    body = f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e SYSTEM "{file.as_uri()}">]><a>&e;</a>'
    with pytest.raises(UnreadableError, match="invalid XML"):
        value(body, "//a")


def markup(body):
    return value(body, "div", extract_as="html")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('a="1" b="2" class="x y"', 'class="y  x" b=2 a=1'),
        ('class="css-1x2y3z"', 'class="css-qwerty"'),
        ('class="Plan_price__3xK9a"', 'class="Plan_price__bQ_fz"'),
        ('class="_price_1f3ab_12"', 'class="_price_9zz0c_14"'),
        ('class="sc-bdVaJa kXyZab"', 'class="sc-htpNat fJqPwe"'),
        ('class="price-3fa9c1d2" data-v-1a2b3c4d', 'class="price-77b0e4aa" data-v-9f8e7d6c'),
        ('id=":r1:" aria-controls="radix-:r2:"', 'id=":r9:" aria-controls="radix-:ra:"'),
        ('id="ember12" nonce=a', 'id="ember345" nonce=b'),
    ],
)
def test_markup_ignores_what_a_build_made_up(old, new):
    assert markup(f"<div {old}><p>a b</p></div>") == markup(
        f"<div {new}>\n <!-- x --> <p> a\n b </p>\n</div>"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("stock--green", "stock--amber"),
        ("card__title", "card__price"),
        ("col-md-6", "col-md-4"),
        ("Plan_open__3xK9a", "Plan_shut__3xK9a"),
        ("item-123456", "item-123457"),
        ("order_ready_now", "order_ruled_out"),
        ("_active", "_closed"),
    ],
)
def test_markup_keeps_what_a_person_wrote(old, new):
    for name in ("class", "id"):
        assert markup(f"<div {name}={old}>") != markup(f"<div {name}={new}>")


def test_xml_markup():
    expected = '<entry>\n<title>C</title>\n<link href="/c"></link>\n</entry>'
    assert value(FEED, "//entry[2]", extract_as="html") == expected


def test_a_pdf_is_its_text():
    assert value(pdf(["The fee is 40."])) == "The fee is 40."


def test_a_whole_pdf_with_a_scanned_page_is_still_read_as_text():
    first, again = (value(pdf(["Hostel 40"], scan=b"abcd", created=x)) for x in ("2027", "2028"))
    assert first == again and first.startswith("Hostel 40\nPictures that watcher")
