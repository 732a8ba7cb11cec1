"""Parses the numbers in the setting `when`, and refuses conditions that can never be true."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, product

from watcher.config.schema import Condition, Settings, receivers
from watcher.errors import UsageError

LIMITS = ("below", "above")
STEPS = ("drops_by", "rises_by")
MAX_TABLES = 20

_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse_amount(key: str, given: object, label: str) -> float | str:
    """A number, a price like "200 EUR", or for a step a share like "10%".

    >>> [parse_amount("drops_by", each, "") for each in ("1.299,50 €", "199,99", "10 %")]
    ['1299.5 EUR', 199.99, '10%']
    """
    number, unit = math.nan, None
    if isinstance(given, str):
        number, unit = _typed_number(given, label)
    elif isinstance(given, int | float) and not isinstance(given, bool) and abs(given) < 2**53:
        number = float(given)
    if not math.isfinite(number) or (unit == "%" and key in LIMITS):
        share = ', or a share like "10%"' if key in STEPS else ""
        shown = f", not {given!r:.40}" if isinstance(given, str | float) else ""
        raise UsageError(f"{label} must be a number like 200 or 199.99{share}{shown}.")
    if key in STEPS and number <= 0:
        raise UsageError(f"{label} must be more than 0; its name says which way the number goes.")
    if key == "drops_by" and unit == "%" and number > 100:
        raise UsageError(f"{label} could never hold, as no price drops by over 100%; give less.")
    return f"{amount_text(number)} {unit}".replace(" %", "%") if unit else number


def _typed_number(given: str, label: str) -> tuple[float, str | None]:
    from watcher.numerals import find_numbers, plain

    typed = re.sub(r"(?<![^\W\d])[a-z]{3}(?![^\W\d])", lambda code: code[0].upper(), given[:100])
    typed = plain(typed).strip().removeprefix("+")
    text = typed.removesuffix("%").rstrip()
    number = next((n for n in find_numbers(text) if (n.start, n.end) == (0, len(text))), None)
    values = number.values(lambda: "") if number else ()
    if not number or not values or (number.currency and text != typed):
        return math.nan, None
    if len(values) > 1:
        small, large = map(amount_text, sorted(values, key=abs))
        raise UsageError(f"{given!r} in {label} can be read in two ways; write {large} or {small}.")
    return values[0], number.currency if text == typed else "%"


def amount_text(amount: float | str) -> str:
    """Text that `parse_amount` reads back."""
    if isinstance(amount, str):
        return amount
    text = f"{amount:.10f}".rstrip("0").rstrip(".")
    return text + "0" * bool(_AMBIGUOUS.fullmatch(text.lstrip("-")))


def split_amount(amount: float | str) -> tuple[float, str | None]:
    """The number, and its currency or "%" if it has one."""
    if not isinstance(amount, str):
        return amount, None
    number, unit = amount.replace("%", " %").split(" ")
    return float(number), unit


def amounts(
    tables: Iterable[Condition], keys: Sequence[str] = LIMITS + STEPS
) -> list[tuple[float, str | None]]:
    given = (getattr(table, key) for table in tables for key in keys)
    return [split_amount(each) for each in given if each is not None]


def currencies(tables: Iterable[Condition]) -> list[str]:
    return sorted({unit for _, unit in amounts(tables) if unit and unit != "%"})


def combinations(*levels: Sequence[Condition]) -> list[tuple[Condition, ...]]:
    """Each way to meet the `when` of several levels: one table of each level that has any."""
    given = [level for level in levels if level]
    return list(product(*given)) if given else []


def check_conditions(settings: Settings) -> None:
    """Raises UsageError for a table, or a target's or receiver's `when`, that could never hold."""
    targets = {f"targets[{n}].when": each.when for n, each in enumerate(settings.targets, 1)}
    takers = {f"notify[{n}].when": each.when for n, each in enumerate(receivers(settings), 1)}
    for label, when in {"when": settings.when, **targets, **takers}.items():
        if len(when) > MAX_TABLES:
            raise UsageError(f"{label} has over {MAX_TABLES} tables; give fewer.")
        for table in when:
            if table.back_in_stock is False:
                raise UsageError(f"back_in_stock in {label} can only be true; take it out.")
            if table == Condition():
                raise UsageError(f'{label} has an empty table; give it a key, like "below": 200.')
            if cause := conflict([table]):
                raise UsageError(
                    f"{label} could never hold, as {cause}. To be told of either, "
                    'put "or" between them, or in a file give a list of two tables.'
                )
        _refuse_conflict(f"{label} and the watch's when", settings.when, when)
    own = list(targets.values())
    for label, when in takers.items():
        if own and not settings.url and all(_conflict(settings.when, x, when) for x in own):
            _refuse_conflict(f"{label} and the targets' when", settings.when, own[0], when)


def _refuse_conflict(labels: str, *levels: Sequence[Condition]) -> None:
    if cause := _conflict(*levels):
        raise UsageError(f"{labels} could never both hold, as {cause}; change one of them.")


def _conflict(*levels: Sequence[Condition]) -> str:
    ways = combinations(*levels)
    return conflict(ways[0]) if ways and all(map(conflict, ways)) else ""


def conflict(tables: Sequence[Condition]) -> str:
    """Why the tables cannot all hold at once. Empty if they can."""
    for one, other in pairwise(currencies(tables)):
        from watcher.numerals import may_be_same_currency

        if not may_be_same_currency(one, other):
            return f"no price is in both {one} and {other}"
    below = min((number for number, _ in amounts(tables, ["below"])), default=math.inf)
    above = max((number for number, _ in amounts(tables, ["above"])), default=-math.inf)
    if below <= above:
        return f"no number is below {amount_text(below)} and above {amount_text(above)}"
    if any(each.drops_by for each in tables) and any(each.rises_by for each in tables):
        return "no number both drops and rises"
    lacked = {word.casefold() for each in tables for word in each.lacks}
    both = (word for each in tables for word in each.contains if word.casefold() in lacked)
    return next((f"{word!r} is in both contains and lacks" for word in both), "")
