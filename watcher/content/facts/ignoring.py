"""Leaves out the facts that the page shows only where `ignore_selectors` match."""

from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.numerals import possible_amounts
from watcher.records import Block
from watcher.records.facts import Fact


def without_ignored(facts: tuple[Fact, ...], blocks: list[Block]) -> tuple[Fact, ...]:
    """Someone who ignores a price or a card does not want it told from the page's data either."""
    ignored = "\n".join(block.text for block in blocks if block.chrome == IGNORE_SELECTOR)
    if not facts or not ignored:
        return facts
    kept = "\n".join(block.text for block in blocks if block.chrome != IGNORE_SELECTOR)
    prices = possible_amounts(ignored) - possible_amounts(kept)
    return tuple(
        fact
        for fact in facts
        if fact.value not in prices
        and not (fact.url and fact.product in ignored and fact.product not in kept)
    )
