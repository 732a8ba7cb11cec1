from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.comparing import compare, links, read
from watcher.content.markdown import document_markdown
from watcher.diff.alignment import align

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)

WORDS = [
    "fee",
    "room",
    "open",
    "closed",
    "term",
    "exam",
    "café",
    "図書館",
    "menu",
    "price",
    "seats",
]
SHAPES = [
    '<p class="a" lang="en">{}</p>',
    "<h2>{}</h2>",
    "<ul><li>{}</li></ul>",
    "<table><tr><td>Item</td><td>{}</td></tr></table>",
    '<p><a href="/a" title="t">{}</a></p>',
    "<dl><dt>Term</dt><dd>{}</dd></dl>",
    "<details><summary>More</summary>{}</details>",
    "<aside><p>{}</p></aside>",
]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)
contents = st.lists(st.tuples(st.sampled_from(SHAPES), sentences), min_size=1, max_size=10)
FRAGMENTS = ["<p>", "</p>", "<table>", "<tr>", "<td>", "<nav>", "<a href=", "<h1>", "<pre>", "</a>"]
FRAGMENTS += ["<svg>", "<x-y>", "<!--", ">", '"', "1/2/2027", "Updated ", "http://[", "\ufdd0", "a"]
soups = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)


def page(content):
    main = "".join(shape.format(text) for shape, text in content)
    return f"<nav>{links('Home')}</nav><main><h1>Title</h1>{main}</main><footer>End</footer>"


@seeded
@given(soups, soups)
def test_any_page_equals_itself_and_can_be_compared_with_any_other(one, other):
    result = compare(one, one)
    assert not result.changed and not result.suppressed
    result = compare(one, other, ignore_selectors=("td", "a"))
    assert result.changed == bool(result.sections or result.fields)
    assert "\x00" not in document_markdown(read(one))


@seeded
@given(contents, st.sampled_from(SHAPES), sentences, st.integers(0, 10))
def test_a_new_sentence_is_reported(content, shape, sentence, place):
    grown = [*content[:place], (shape, f"Newly {sentence}."), *content[place:]]
    assert any("Newly" in s["after"] for s in compare(page(content), page(grown)).sections)


@seeded
@given(contents, st.integers(0, 10), st.integers(0, 10**12), st.integers(1, 99))
def test_a_changed_number_is_reported(content, place, number, step):
    def numbered(value):
        chosen = place % len(content)
        return page([(s, f"{t} {value}" if i == chosen else t) for i, (s, t) in enumerate(content)])

    sections = compare(numbered(number), numbered(number + step)).sections
    assert [str(number + step) in section["after"] for section in sections] == [True]


@seeded
@given(contents, st.sampled_from(["<div>{}</div>", "<section><div>\n{}\n</div></section>"]))
def test_attribute_order_wrappers_and_whitespace_are_never_reported(content, wrapper):
    rewritten = [
        (
            wrapper.format(shape.replace('class="a" lang="en"', "lang=en class=a")),
            "<span>" + text.replace(" ", " \n\t") + "</span>",
        )
        for shape, text in content
    ]
    assert not compare(page(content), page(rewritten)).changed


@seeded
@given(st.lists(st.integers(0, 6)), st.lists(st.integers(0, 6)))
def test_an_alignment_pairs_equal_items_in_order(old, new):
    pairs = align(old, new)
    assert all(old[i] == new[j] for i, j in pairs)
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs))
