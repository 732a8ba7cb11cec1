import msgspec
import pytest

from tests.support.comparing import compare, read, source, told, vary
from watcher.errors import UnreadableError
from watcher.records import Document, Format


def texts(html, **settings):
    return [block.text for block in read(html, **settings).blocks]


def test_fields_are_read():
    page = read(
        "<title> Fees\n2027 </title><meta name=Description content='What it costs'>"
        "<meta name=robots content='NOINDEX,follow'><link rel=canonical href=/fees>"
        "<svg><title>Icon</title></svg><h1>Fees<a href='#fees'>¶</a></h1><h1>Other</h1>"
        "<input type=PASSWORD><script>go()</script>"
    )
    assert (page.title, page.h1, page.description) == ("Fees 2027", "Fees", "What it costs")
    assert page.canonical == "https://example.edu/fees"
    assert page.noindex and page.has_password_field and page.needs_browser


def test_links_honour_base_and_include_chrome_frames_and_maps():
    page = read(
        "<base href='/b/'><nav><a href='one#x'>1</a><a href='one'>1</a></nav><area href=two>"
        "<iframe src='three?a=1&b=2'></iframe><a href='http://[your-server/'>bad</a>"
        "<a href='/cdn-cgi/l/x'>c</a><a href='mailto:a@example.edu'>m</a><!-- <a href=no> -->"
    )
    assert page.links == ("https://example.edu/b/one", "https://example.edu/b/two")
    assert [each.url for each in page.embeds] == ["https://example.edu/b/three?a=1&b=2"]
    framed = read("<iframe src=/fees.pdf></iframe><iframe src=/m style='display:none'></iframe>")
    assert framed.links == ("https://example.edu/fees.pdf", "https://example.edu/m")
    assert not framed.embeds


def test_only_what_can_be_seen_is_text():
    html = "<p title='a>b'>a &lt;b&gt; &amp;amp;<script>x</script><style>y</style><!-- z -->"
    assert texts(html + "<template><p>t</template><xmp><div></xmp>") == ["a <b> &amp;", "<div>"]


def test_a_data_row_is_one_block_and_a_layout_cell_is_a_container():
    table = "<table><tr><th>Item<th>Fee<tr><td><p>Lab<td>40</table>"
    page = read(f"<table><tr><td>Side<td><h2>Fees</h2>{table}</table>")
    assert [block.text for block in page.blocks] == ["Side", "Fees", "Item | Fee", "Lab | 40"]
    assert page.blocks[-1].header == ("Item", "Fee")


def test_a_link_around_blocks_belongs_to_each():
    page = read("<a href=/n><h3>Title</h3><p>Teaser</p></a><p>After</p>")
    assert [len(block.links) for block in page.blocks] == [1, 1, 0]


def test_a_custom_element_does_not_cut_a_sentence():
    assert texts("<x-card><p>Due <x-date>soon</x-date>.</p></x-card>") == ["Due soon."]


def test_a_document_survives_the_cache():
    page = read("<h1>A</h1><div><p>a<p><a href=x>b</a></div><div><p>c<p><img src=d.png></div>")
    assert page.cards
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(page), type=Document) == page


@pytest.mark.parametrize(
    "before", ["<div>" * 300, "<b>" * 2000, "<noscript><noscript></noscript>", "<h2>A<div><p>b<p>c"]
)
def test_broken_markup_costs_nothing(before):
    result = vary(f"<body>{before}<p>Fee: {{}}</p>", "40", "45")
    assert "45" in result.sections[0]["after"]


@pytest.mark.parametrize("unit", ["<div>", "<div></x>", "<table><tr><td>a<td>"])
def test_endless_nesting_is_refused(unit):
    with pytest.raises(UnreadableError, match="nested"):
        read(unit * 30_000)


def test_many_unclosed_tags_are_not_nesting():
    assert len(read("<table>" + "<tr><td><font>a<td><font>b" * 3000).blocks) == 3000


def test_the_same_words_in_two_encodings_are_no_change():
    html = "<p>Café closed</p>"
    utf8 = source(html.encode(), "text/html")
    latin = source(html.encode("latin-1"), "text/html; charset=iso-8859-1")
    assert texts(utf8) == texts(latin) == ["Café closed"]
    assert not compare(utf8, latin).changed


@pytest.mark.parametrize(
    "body",
    [
        "<p>Привет</p>".encode("utf-16"),
        "<meta charset=koi8-r><p>Привет</p>".encode("koi8-r"),
        "<meta charset=utf-16><p>Привет</p>".encode(),
        "<meta charset=iso-2022-kr><p>Привет</p>".encode(),
        "<meta charset=hex><p>Привет</p>".encode(),
    ],
)
def test_declarations_are_weighed_as_a_browser_does(body):
    assert texts(source(body, "text/html")) == ["Привет"]


@pytest.mark.parametrize("other_rows", ["Хлеб,20\nМолоко,30\n", "Щи,5\n", "Юг,1\n", "Да,1\n"])
def test_an_undeclared_encoding_shows_only_the_row_that_changed(other_rows):
    before, after = (
        source(f"{other_rows}{row},40\n".encode("cp1251"), "text/csv") for row in ("Чай", "Сок")
    )
    [(was, now)] = told(compare(before, after))
    assert was != now
    assert was.count(",") == now.count(",") == 1


def test_bad_bytes_never_make_different_words_equal():
    assert compare(b"<p>\xd7\xe0\xe9</p>", b"<p>\xd1\xee\xea</p>").changed
    mislabelled = [f"<meta charset=utf-8><p>{word}".encode("cp1251") for word in ("Чай", "Сок")]
    assert compare(*mislabelled).changed


def test_a_character_cut_in_two_does_not_garble_an_undeclared_page():
    body = "<p>Привет, мир</p><p>Пр".encode()[:-1]
    assert texts(source(body, "text/html"))[0] == "Привет, мир"


@pytest.mark.parametrize("content_type", ["text/plain", "application/octet-stream", ""])
def test_plain_text_is_not_markup(content_type):
    before, after = (source(f"a\nuse <{x}> & wait\nz", content_type) for x in ("old", "new"))
    assert told(compare(before, after)) == [
        ("```\nuse <old> & wait\n```", "```\nuse <new> & wait\n```")
    ]


def test_the_bytes_decide_the_format():
    assert read(source("<!DOCTYPE html><p>a", "text/plain")).format is Format.HTML
    assert read(source("ok[4]", "text/html")).format is Format.TEXT
    assert read(b"").blocks == ()


def scrambled(address, key):
    code = bytes([key, *(byte ^ key for byte in address.encode())]).hex()
    return (
        f'<p><a href="/cdn-cgi/l/email-protection#{code}">'
        f'<span data-cfemail="{code}">[email protected]</span></a></p>'
    )


def test_a_scrambled_mail_link_is_read_as_its_address():
    before = scrambled("a@example.edu", 7)
    assert read(before).links == ()
    assert not compare(before, scrambled("a@example.edu", 99)).changed
    [(_, now)] = told(compare(before, scrambled("b@example.edu", 99)))
    assert now == "[b@example.edu](mailto:b@example.edu)"


def test_a_document_cannot_be_edited_in_place():
    document = read("<p>Fees")
    with pytest.raises(AttributeError):
        document.title = "Other"
    with pytest.raises(AttributeError):
        document.blocks[0].text = "Other"
    with pytest.raises(TypeError):
        document.blocks[0] = document.blocks[0]
