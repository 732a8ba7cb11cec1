import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.site import page
from watcher.config.schema import Settings
from watcher.content.retouching import retouched
from watcher.noise.masks import masked_key
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.records import Source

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


def retouch(html, known=PAGE):
    def is_noise(old, new):
        return masked_key(old, RULES) == masked_key(new, RULES)

    return retouched(read(known), known.encode(), html.encode(), is_noise)


def seen(document):
    blocks = [replace(block, markup="") for block in document.blocks]
    return replace(document, blocks=tuple(blocks), retouched=False)


def test_stamps_counters_and_tokens_need_no_parse():
    edited = PAGE
    for old, new in {"May 12": "October 7", "1041": "998", "0.31": "12.5", "a1b2": "zz"}.items():
        edited = edited.replace(old, new)
    assert seen(retouch(edited)) == seen(read(edited))


def test_nor_does_a_hidden_field():
    form = page("Apply", "<form>Name <input type='hidden' name='csrf' value='c3d4'></form>")
    edited = form.replace("c3d4", "e/f+5=")
    assert seen(retouch(edited, form)) == seen(read(edited))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("40", "45"), ("Term 1", "Term 2"), ("2027", "2028"), ("x=9", "x=8"), ("Open", "Shut")),
        *(('"7"', '"6"'), ("hidden", "submit"), ("Café", "Cafè"), ("s -->", "s --")),
    ],
)
def test_anything_else_does(old, new):
    assert retouch(PAGE.replace(old, new)) is None


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.integers(0, len(PAGE)), st.integers(0, 3), st.text("019az -=\"'&;>!/\n", max_size=3))
def test_what_it_gives_is_what_a_parse_would(at, length, text):
    edited = PAGE[:at] + text + PAGE[at + length :]
    document = retouch(edited)
    assert document is None or seen(document) == seen(read(edited))
