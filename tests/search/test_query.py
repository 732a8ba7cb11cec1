import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watcher.content.phrases import language_of
from watcher.content.terms import composed
from watcher.errors import UsageError
from watcher.search.query import parse_query
from watcher.search.snippets import LENGTH, make_snippet


def marked(text, query):
    snippet = make_snippet(composed(text), parse_query(query), language_of(text))
    return [snippet.text[start:end] for start, end in snippet.highlights]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("C, C++17 and C#", "c++", ["C++"]),
        ("Die Straße zum Cafe\u0301", "strasse café", ["Straße", "Café"]),
        ("明日は東京へ行く", "東京", ["東京"]),
        ("Hostel fees and a feeling", "fee*", ["fees", "feeling"]),
        ("late fee, fee late", '"late fee"', ["late fee"]),
        ("a -> b", "->", ["->"]),
        ("œuvre ﬁn 東京 " * 200 + "the end" + " ß" * 300, "end", ["end"]),
        ("fee " + "word " * 200 + "the hostel fee", "fee hostel", ["hostel", "fee"]),
    ],
    ids=range(8),
)
def test_highlights_cover_the_pages_own_spelling(text, query, expected):
    assert marked(text, query) == expected


def test_a_snippet_is_short_and_cut_between_words():
    long = "before " * 99 + "it " + "afterwards " * 99
    text = make_snippet(long, parse_query("it"), language_of(long)).text
    assert len(text) <= LENGTH + 2
    assert (text[:8], text[-12:]) == ("…before ", " afterwards…")


@pytest.mark.parametrize("query", ["", " \n", "a " * 501], ids=range(3))
def test_a_blank_or_endless_query_is_refused(query):
    with pytest.raises(UsageError):
        parse_query(query)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from('"*+#.-: a1'), max_size=30))
def test_any_text_is_found_by_itself(text):
    if text.strip():
        assert marked(text, text)
