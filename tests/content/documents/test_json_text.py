import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watcher.content.documents.json_text import MAX_DEPTH, canonical_json, parse_json
from watcher.errors import UnreadableError


def spelt(text):
    return canonical_json(parse_json(text), indent=None)


@pytest.mark.parametrize("text", ["9" * 5000, "9007199254740993", "0." + "123456789" * 9, "1e+400"])
def test_numbers_stay_intact(text):
    assert spelt(text) == text


@pytest.mark.parametrize(
    "texts", [("1", "1.0", "1.00", "10e-1"), ("0", "-0.0"), ("1e40", "1" + "0" * 40)]
)
def test_equal_numbers_are_spelt_alike(texts):
    assert len(set(map(spelt, texts))) == 1


@pytest.mark.parametrize(
    "text", ["", "{", "[NaN]", "-Infinity", "1e" + "9" * 30, "[" * 201 + "]" * 201, "[" * 99_999]
)
def test_invalid_json_is_unreadable(text):
    with pytest.raises(UnreadableError, match=r"^invalid JSON: |^the JSON is nested more than 200"):
        parse_json(text)


def test_the_deepest_json_and_half_a_surrogate_can_be_written():
    deepest = "[" * MAX_DEPTH + "]" * MAX_DEPTH
    assert spelt(deepest) == deepest
    assert spelt(r'"\ud800é"').encode() == '"\\ud800é"'.encode()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    ),
    st.sampled_from([None, 2]),
)
def test_it_is_laid_out_as_the_standard_library_does(value, indent):
    expected = json.dumps(value, sort_keys=True, indent=indent, ensure_ascii=False)
    assert canonical_json(parse_json(json.dumps(value)), indent=indent) == expected
