"""Leaves out the facts that the page shows only where `ignore_selectors` match."""

from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.numerals import find_numbers, plain, possible_amounts
from watcher.records import Block
from watcher.records.facts import Fact

_LONGEST_PRICE_LINE = 1000


def without_ignored(facts: tuple[Fact, ...], blocks: list[Block]) -> tuple[Fact, ...]:
    """Someone who ignores a price or a card does not want it told from the page's data either."""
    ignored = "\n".join(block.text for block in blocks if block.chrome == IGNORE_SELECTOR)
    if not facts or not ignored:
        return facts
    kept = "\n".join(block.text for block in blocks if block.chrome != IGNORE_SELECTOR)
    not_shown = {fact.value for fact in facts} - possible_amounts(kept)
    prices = {
        price
        for line in ignored.split("\n")
        if (found := not_shown & possible_amounts(line)) and _may_be_price(line)
        for price in found
    }
    return tuple(
        fact
        for fact in facts
        if fact.value not in prices
        and not (fact.url and fact.product in ignored and fact.product not in kept)
    )


def _may_be_price(line: str) -> bool:
    """The like of "40 comments" must not hide a price of 40 that is only in the data."""
    if not any(map(str.isalpha, line)):
        return True
    return any(each.currency for each in find_numbers(plain(line[:_LONGEST_PRICE_LINE])))
