import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack
from msgspec.structs import replace

from tests.support.site import page
from watcher.config.schema import Settings
from watcher.content.patching import find_patch, to_compare
from watcher.diff.blocks import compare_documents
from watcher.noise.masks import mask_block
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.records import Source
from watcher.records.packed import PackedDocument, patched

RULES = Rules.from_settings(Settings())
PAGE = page(
    "Fees 2027",
    """<h2>Term 1</h2><p>The fee is <b>40</b> a term.</p><p>Visitors: 1041</p>
    <!-- built in 0.31 s --><script>var nonce = "a1b2"; if (1 <2) go();</script>
    <textarea><input type=hidden value="7"></textarea><table><tr><td>Room 5<td>Open</table>
    <div class="footer">Café &amp; shop. Last updated on May 12, 2026.
    <a href="/b?x=9">Bugs</a></div>""",
)


def read(html):
    return read_document(Source(html.encode(), "https://example.edu/", "text/html"), RULES)


def patch(html, known=PAGE):
    def is_noise(old, new):
        return mask_block(old, RULES).key == mask_block(new, RULES).key

    packed = PackedDocument(msgpack.encode(read(known)))
    found = find_patch(packed, known.encode(), html.encode(), is_noise)
    return None if found is None else patched(packed.unpacked(), found)


def seen(document):
    blocks = [replace(block, markup="") for block in document.blocks]
    return replace(document, blocks=tuple(blocks), is_patched=False)


def test_stamps_counters_and_tokens_need_no_parse():
    edited = PAGE
    for old, new in {"May 12": "October 7", "1041": "998", "0.31": "12.5", "a1b2": "zz"}.items():
        edited = edited.replace(old, new)
    assert seen(patch(edited)) == seen(read(edited))


@pytest.mark.parametrize(
    "edits",
    [
        {"June 3": "October 7"},
        {"a1b2": "zz"},
        {"1041": "998"},
        {"June 3": "May 13", "1041": "998"},
        {"June 3": "May 13", "Views: 5": "Views: 6"},
        {"Views: 5": "Views: 6"},
    ],
)
def test_an_abridged_comparison_is_that_of_the_whole_pages(edits):
    footer = "<footer><p>Built on June 3, 2026</p><p>Views: 5</p></footer>"
    known = PAGE.replace("<table>", "<p>Paid monthly.</p>" * 6 + "<table>")
    known = edited = known.replace("</main>", f"</main>{footer}")
    for old, new in edits.items():
        edited = edited.replace(old, new)
    before = read(known)
    packed = PackedDocument(msgpack.encode(before))
    pair = to_compare(packed, find_patch(packed, known.encode(), edited.encode(), lambda *_: True))
    assert compare_documents(*pair, RULES) == compare_documents(before, read(edited), RULES)
    if len(edits) == 1:
        assert (len(pair[0].blocks) < len(before.blocks)) == ("1041" not in edits)


@pytest.mark.parametrize("other", ["<pre>Views:\n   <b>7</b></pre>", "<p>Views: <b>7</b></p>"])
def test_words_that_two_blocks_hold_need_a_parse(other):
    known = page("Fees", f"{other}<p>Views: 7</p>")
    assert patch(known.replace("Views: 7", "Views: 8"), known) is None


def test_a_packed_document_finds_every_block_that_holds_a_word():
    document = read(PAGE)
    packed = PackedDocument(msgpack.encode(document))
    assert replace(packed.fields, blocks=packed.blocks(-1, 99)) == document == packed.unpacked()
    for word in {word for block in document.blocks for word in block.text.split()}:
        holders = {index for index, block in enumerate(document.blocks) if word in block.text}
        assert holders <= packed.may_hold(word)


def test_nor_does_a_hidden_field():
    form = page("Apply", "<form>Name <input type='hidden' name='csrf' value='c3d4'></form>")
    edited = form.replace("c3d4", "e/f+5=")
    assert seen(patch(edited, form)) == seen(read(edited))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("40", "45"), ("Term 1", "Term 2"), ("2027", "2028"), ("x=9", "x=8"), ("Open", "Shut")),
        *(('"7"', '"6"'), ("hidden", "submit"), ("Café", "Cafè"), ("s -->", "s --")),
    ],
)
def test_anything_else_does(old, new):
    assert patch(PAGE.replace(old, new)) is None


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.integers(0, len(PAGE)), st.integers(0, 3), st.text("019az -=\"'&;>!/\n", max_size=3))
def test_what_it_gives_is_what_a_parse_would(at, length, text):
    edited = PAGE[:at] + text + PAGE[at + length :]
    document = patch(edited)
    assert document is None or seen(document) == seen(read(edited))


TAGS = (
    "script style textarea title noscript template xmp iframe noembed noframes plaintext svg math"
    " select datalist table SCRIPT script/ scripty desc foreignObject frameset pre h1 s p span"
)
OPENINGS = [
    *(f"<{name}>" for name in TAGS.split()),
    *("<!--", "<!-->", "<!--->", "<![CDATA[", "<!x ", "<?php ", "</ ", "<script><!--"),
    *('<a title="', "<a title='", "<a title=", '<a ="', '<a b=c="', '<img alt="', "<p hidden>"),
    *('<meta name=description content="', '<a href="/', "<input type=submit value='"),
]
CLOSINGS = [
    *(f"</{name}>" for name in TAGS.split()),
    *("-->", "--!>", "]]>", ">", '">', "'>", " < ", "</script >"),
]
EDITS = [
    *("<script>a={}", "<script>a={}</script>", "<!-- move the <script> down -->The fee is {}"),
    *(
        "<!-- id {} -->",
        "<!-- {}",
        "<input type=hidden value={}>",
        '<input type=hidden value="{}">',
    ),
    *("<input type=submit type=hidden value={}>", "<input a=' type=hidden ' type=submit value={}>"),
    *(
        "<b>Views: {}",
        "Views: {}",
        "<p>Views: {}</p>",
        "<b>The fee is {}",
        "<a title='a>Views: {}'>",
    ),
]
FILLERS = ["<p>Views: <span>10</span></p>", "<p>Open daily.</p>", "<svg><path d='M0'/></svg>"]


def generated_markup(rng):
    def some(choices, most):
        return rng.choices(choices, k=rng.randint(0, most))

    lead = [*some(OPENINGS, 2), *some(CLOSINGS, 1), *some(FILLERS, 1)]
    rng.shuffle(lead)
    rest = [*some(EDITS, 1), *some(CLOSINGS, 3), *some(FILLERS, 1)]
    return "".join(("<!doctype html><body>", *lead, rng.choice(EDITS), *rest))


@pytest.mark.slow
def test_its_verdict_is_that_of_a_parse_in_any_markup():
    rng, shortcuts = random.Random(1), 0
    for _ in range(4000):
        markup = generated_markup(rng)
        before, after = markup.replace("{}", "10"), markup.replace("{}", "25")
        if document := patch(after, before):
            shortcuts += 1
            assert seen(document) == seen(read(after)), markup
            assert not compare_documents(read(before), read(after), RULES).edits, markup
    assert shortcuts > 400


@pytest.mark.slow
def test_a_run_tells_of_an_edit_after_a_comment_that_names_a_tag(site, watcher):
    body = "<p><!-- move the <script> down -->The fee is {} pounds.</p><script>a=1</script>"
    site["/"] = page("Fees", body.format(10))
    watcher.baseline(site.url())
    site["/"] = page("Fees", body.format(25))
    (change,) = watcher.run()["changes"]
    assert change["sections"][0]["after"] == "The fee is 25 pounds."
