import json
from pathlib import Path

import pytest

from watcher.content.documents.json_text import canonical_json, parse_json
from watcher.content.selectors.json_path import path_matches
from watcher.errors import UsageError

SUITE = Path(__file__).parents[4] / "shared" / "yardstick" / "public" / "jsonpath" / "cts.json"


def values_at(text, path):
    return [match.value for match in path_matches(parse_json(text), path)]


def passes(case):
    try:
        found = values_at(json.dumps(case.get("document")), case["selector"])
    except UsageError:
        return case.get("invalid_selector", False)
    allowed = case.get("results", [case.get("result")])
    return canonical_json(found, indent=None) in [canonical_json(x, indent=None) for x in allowed]


@pytest.mark.skipif(not SUITE.exists(), reason="needs the JSONPath compliance suite")
def test_the_compliance_suite():
    cases = json.loads(SUITE.read_bytes())["tests"]
    assert cases
    assert [case["name"] for case in cases if not passes(case)] == []


def test_key_order_never_matters():
    for text in ('{"a": {"x": 1}, "b": {"x": 2}}', '{"b": {"x": 2}, "a": {"x": 1}}'):
        assert values_at(text, "$..x") == [1, 2]
