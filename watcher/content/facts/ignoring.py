"""Leaves out the facts that the page shows only where `ignore_selectors` match."""

import re

from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.records import Block
from watcher.records.facts import Fact

_NUMBER = re.compile(r"\d+(?:[.,']\d+| \d{3}\b)*")
_CENTS = re.compile(r"(.*?)(?:[.,](\d\d?))?")


def without_ignored(facts: tuple[Fact, ...], blocks: list[Block]) -> tuple[Fact, ...]:
    """Someone who ignores a price or a card does not want it told from the page's data either."""
    ignored = "\n".join(block.text for block in blocks if block.chrome == IGNORE_SELECTOR)
    if not facts or not ignored:
        return facts
    kept = "\n".join(block.text for block in blocks if block.chrome != IGNORE_SELECTOR)
    prices = _numbers(ignored) - _numbers(kept)
    return tuple(
        fact
        for fact in facts
        if fact.value not in prices
        and not (fact.url and fact.product in ignored and fact.product not in kept)
    )


def _numbers(text: str) -> set[float]:
    matches = filter(None, (_CENTS.fullmatch(each[:30]) for each in _NUMBER.findall(text)))
    return {float(f"{re.sub(r'[^0-9]', '', each[1])}.{each[2] or 0}") for each in matches}
