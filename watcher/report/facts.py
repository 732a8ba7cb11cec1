"""Prices and stock in a few words, as in "Kettle: 249.00 → 199.00 EUR (−20%)"."""

from collections.abc import Sequence

from watcher.records import IN_STOCK, Fact, FactChange, by_product, number_text, value_text
from watcher.report.safety import one_line, shortened

_NAME_ROOM = 56


def fact_lines(facts: Sequence[FactChange]) -> list[str]:
    """One for each product. A return to stock comes first, and then the largest step in price."""
    ordered = sorted(by_product(facts).items(), key=lambda each: -max(map(_weight, each[1])))
    return [f"{shortened(one_line(name), _NAME_ROOM)}: {fact_phrase(own)}" for name, own in ordered]


def fact_phrase(facts: Sequence[FactChange]) -> str:
    """For the facts of one product."""
    stock = [_stock(fact) for fact in facts if fact["name"] == "availability"]
    numbers = [fact for fact in facts if fact["name"] != "availability"]
    return ", ".join([*([_numbers(numbers)] if numbers else []), *stock])


def _weight(fact: FactChange) -> float:
    if _is_back(fact):
        return 2
    if fact["name"] == "availability":
        return 0.1 if fact["before"] else 0
    return min(abs(_step(fact) or 0), 1)


def _is_back(fact: FactChange) -> bool:
    return fact["after"] in IN_STOCK and fact["before"] not in (None, *IN_STOCK)


def _step(fact: FactChange) -> float | None:
    """As a share of the earlier number."""
    before, after = fact["before"], fact["after"]
    if isinstance(before, str | None) or isinstance(after, str | None) or before <= 0:
        return None
    return (after - before) / before


def _text(fact: FactChange, value: float | str) -> str:
    return value_text(Fact(fact["product"], fact["name"], value, fact["unit"]))


def _stock(fact: FactChange) -> str:
    if fact["after"] is None:
        return "availability no longer given"
    return "back in stock" if _is_back(fact) else _text(fact, fact["after"])


def _numbers(facts: Sequence[FactChange]) -> str:
    """There are two where the currency changed."""
    first, last = facts[0], facts[-1]
    before, after = first["before"], last["after"]
    if before is None:
        return "" if after is None else _text(last, after)
    if after is None:
        return f"{first['name']} no longer given (was {_text(first, before)})"
    if first is not last or isinstance(before, str):
        return f"{_text(first, before)} → {_text(last, after)}"
    return f"{number_text(first, before)} → {_text(last, after)}{_percent(_step(last))}"


def _percent(step: float | None) -> str:
    if step is None or abs(step) < 0.0005:
        return ""
    # A small step, or one of nearly all, must not be rounded to 0% or 100%.
    digits = 1 if abs(step) < 0.0095 or -1 < step <= -0.995 else 0
    return f" ({step:+.{digits}%})".replace("-", "−")
