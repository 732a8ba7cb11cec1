import re
import tomllib
from datetime import UTC, datetime

import pytest

from scripts.noise_docs import MANUAL, with_tables
from tests.support.comparing import ARTICLE, read, rules
from watcher.diff.blocks import compare_documents
from watcher.noise.catalogue import CATALOGUE
from watcher.noise.entries import RuleKind

TIMES = datetime(2027, 5, 3, 12, tzinfo=UTC), datetime(2027, 5, 9, 12, tzinfo=UTC)
ON_ONE_PAGE = [name for name, rule in CATALOGUE.items() if rule.kind is not RuleKind.SITE]


def test_the_manual_is_in_step_with_the_entries():
    manual = MANUAL.read_text(encoding="utf-8")
    assert manual == with_tables(manual), "run: python scripts/noise_docs.py"


def difference_in_example(rule, **settings):
    settings |= {key: tuple(value) for key, value in tomllib.loads(rule.example_settings).items()}
    before, after = (
        read(ARTICLE + re.sub(r"\{(.*?) → (.*?)\}", side, rule.example), **settings)
        for side in (r"\1", r"\2")
    )
    return compare_documents(before, after, rules(**settings), TIMES)


@pytest.mark.parametrize("name", ON_ONE_PAGE)
def test_an_example_is_held_back_by_its_rule(name):
    on = difference_in_example(CATALOGUE[name], enabled_rules=(name,))
    assert not on.edits
    assert name in {held.rule for held in on.held}
    off = difference_in_example(CATALOGUE[name], disabled_rules=(name,))
    assert name not in {held.rule for held in off.held}
