from pathlib import Path

import pytest

from watcher.config.schema import Target
from watcher.content.selectors import Selection, select
from watcher.diff.values import confidence, diff_values
from watcher.errors import UsageError
from watcher.records import Source

MANUAL = (Path(__file__).parents[3] / "docs" / "selectors.md").read_text(encoding="utf-8")
URL = "https://example.com/"


def rows(header):
    tables = [part for part in MANUAL.split("\n\n") if part.startswith(header)]
    assert tables
    lines = (line for table in tables for line in table.splitlines()[2:])
    return [[cell.strip("`") for cell in line[2:-2].split(" | ")] for line in lines]


@pytest.mark.parametrize(("selector", "kind"), rows("| selector | inferred"))
def test_inference(selector, kind):
    try:
        found = Selection.of(Target(url=URL, selector=selector)).selector_type
    except UsageError:
        found = "refused"
    assert found == kind


@pytest.mark.parametrize(("kind", "selector", "page", "value"), rows("| type | selector | page"))
def test_examples(kind, selector, page, value):
    fields = {"extract_as": "html"} if kind == "html" else {"selector_type": kind}
    selection = Selection.of(Target(url=URL, selector=selector, **fields))
    assert select(Source(page.encode(), URL), selection) == value.replace("⏎", "\n")


@pytest.mark.parametrize(("old", "new", "confirmations", "score"), rows("| old | new"))
def test_confidence(old, new, confirmations, score):
    new = None if new == "no match" else new
    assert confidence(old, new, diff_values(old, new), int(confirmations)).score == float(score)
