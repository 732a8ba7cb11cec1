import random
import re
import sys
from re import _parser

import pytest

from tests.support.comparing import rules
from watcher.noise import masks
from watcher.noise.mask_rules import MASKS
from watcher.noise.prefilter import Prefilter, fold
from watcher.records import Block, BlockKind

SOURCES = [source for mask in MASKS for source in (mask.pattern, mask.rare_pattern) if source]
ATOMS = r"a b ab ı é 1 \d \w \. \x61 \u00e9 . [ab] [^a] [éß] [0-5] [\d-] [a\]] [|(] \( \|"
MARKED = ("3 May 2027", "mai", "pro", "Montag", "5 min ago", "hoy", "last week", "um")
CATEGORIES = {"CATEGORY_DIGIT": "0123456789٣", "CATEGORY_SPACE": " ", "CATEGORY_WORD": "aZ7é"}


def sample(tree, rng):
    """Text that follows a pattern, as Python itself parses it. Lookarounds are not obeyed."""
    return "".join(sample_of_node(str(kind), value, rng) for kind, value in tree)


def sample_of_node(kind, value, rng):
    if kind.endswith("_REPEAT"):
        least, most, tree = value
        return "".join(sample(tree, rng) for _ in range(rng.randint(least, min(most, least + 2))))
    choose = {
        "LITERAL": lambda: chr(value),
        "RANGE": lambda: chr(rng.randint(*value)),
        "CATEGORY": lambda: rng.choice(CATEGORIES.get(str(value), "x")),
        "IN": lambda: "x" if str(value[0][0]) == "NEGATE" else sample([rng.choice(value)], rng),
        "BRANCH": lambda: sample(rng.choice(value[1]), rng),
        "SUBPATTERN": lambda: sample(value[3], rng),
        "ATOMIC_GROUP": lambda: sample(value, rng),
    }
    return choose.get(kind, lambda: "x" * (kind in ("ANY", "NOT_LITERAL")))()


@pytest.mark.parametrize("mask", MASKS, ids=lambda mask: mask.name)
def test_masking_with_the_prefilter_equals_trying_every_pattern(mask, monkeypatch):
    rng, every_rule = random.Random(1), rules(enabled_rules=[mask.name for mask in MASKS])
    tree = _parser.parse("|".join(filter(None, (mask.pattern, mask.rare_pattern))))
    blocks = []
    for _ in range(300):
        text = rng.choice([str, str, str.upper, str.title])(sample(tree, rng))
        text = re.sub(r"([\ufde0-\ufde7])\1*", lambda mark: MARKED[ord(mark[1]) - 0xFDE0], text)
        around = rng.choice(["{}", "{}", "Open | {}", "{} | 3 views"])
        blocks.append(Block(BlockKind.PARAGRAPH, around.format(text)))

    quick = [masks.mask_block(block, every_rule, heading="") for block in blocks]
    monkeypatch.setattr(Prefilter, "candidates", lambda self, text: range(len(SOURCES)))
    assert quick == [masks.mask_block(block, every_rule, heading="") for block in blocks]
    assert any(rule == mask.name for masked in quick for rule, _ in masked.taken)


def random_pattern(rng, depth=2):
    openings = ["(", "(?:", "(?:", "(?>", "(?=", "(?!", "(?-i:"]
    repeats = ["", "", "", "", "?", "*", "+", "{2}", "{0,2}", "{,2}", "{1,2}", "+?", "*+"]

    def part():
        is_group = depth and rng.random() < 0.3
        group = is_group and f"{rng.choice(openings)}{random_pattern(rng, depth - 1)})"
        return (group or rng.choice([*ATOMS.split(), " "])) + rng.choice(repeats)

    branches = ("".join(part() for _ in range(rng.randint(0, 4))) for _ in range(rng.randint(1, 2)))
    return "|".join(branches)


def test_no_match_of_any_pattern_is_filtered_out():
    rng, matches = random.Random(2), 0
    for _ in range(800):
        source = random_pattern(rng)
        pattern, tree = re.compile(source, re.I), _parser.parse(source)
        prefilter = Prefilter([source])
        for text in (change(sample(tree, rng))[:12] for change in (str, str, str.upper) * 2):
            if pattern.search(text):
                matches += 1
                assert prefilter.candidates(text), (source, text)
    assert matches > 2000


def test_letters_that_a_pattern_takes_for_the_same_are_folded_alike():
    characters = map(chr, range(sys.maxunicode + 1))
    cased = "".join(c for c in characters if c.lower() != c or c.upper() != c)
    for letter in cased:
        assert {fold(found) for found in re.findall(letter, cased, re.I)} == {fold(letter)}


def test_plain_prose_is_tried_with_no_pattern():
    text = "Students who need longer to pay should write."
    candidates = Prefilter(SOURCES).candidates(text)
    tried = [m for m in MASKS if m.pattern in map(SOURCES.__getitem__, candidates)]
    assert [mask.name for mask in tried if mask.may_match(text)] == []
