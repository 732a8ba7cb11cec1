"""schema.org items as shops write them, where any property may be a list or a reference."""

from collections.abc import Iterable
from enum import StrEnum
from html import unescape
from typing import Any

Item = dict[str, list[Any]]
"""Each property's values, which are items, text or numbers. Its names are in lower case."""

MOST_OFFERS = 5000
MOST_VALUES = 200_000
_DEEPEST = 40
_LONGEST_TEXT = 2000


class Limit(StrEnum):
    """What a page has too much of for all its facts to be read."""

    OFFERS = "offers"
    MICRODATA = "microdata"
    BROKEN_JSON = "broken JSON"


def items_of(values: Iterable[Any], passed: set[Limit]) -> list[Item]:
    """All that have one `@id` become one item, so items may form cycles."""
    by_id: dict[str, Item] = {}
    allowance = MOST_VALUES

    def convert(value: Any, depth: int) -> list[Any]:
        nonlocal allowance
        allowance -= 1
        if value is None or depth > _DEEPEST or allowance < 0:
            return []
        if isinstance(value, dict) and all(map(str.isdecimal, value)):
            value = list(value.values())  # PHP writes a list with a gap so.
        if isinstance(value, list):
            return [each for member in value for each in convert(member, depth + 1)][:MOST_OFFERS]
        if not isinstance(value, dict):
            return [value]
        if "@value" in value:
            return convert(value["@value"], depth + 1)
        own = {term(name): convert(member, depth + 1) for name, member in value.items()}
        known = by_id.setdefault(text(own, "@id"), own) if text(own, "@id") else own
        # Shops also give one id to all the variants of a product, or to all its offers.
        if any(_differ(known, own, name) for name in ("sku", "name", "url", "price")):
            return [own]
        for name, members in own.items():
            known[name] = known.get(name) or members
        return [known]

    items = [each for each in convert(list(values), 0) if isinstance(each, dict)]
    if allowance < 0:
        passed.add(Limit.OFFERS)
    return items


def _differ(one: Item, other: Item, name: str) -> bool:
    return len({text(one, name), text(other, name)} - {""}) > 1


def term(name: str) -> str:
    """`https://schema.org/InStock` and `schema:InStock` are both `instock`."""
    return name.rstrip("/ ").rpartition("/")[2].rpartition(":")[2].rpartition("#")[2].lower()


def children(item: Item, *names: str) -> list[Item]:
    return [each for name in names for each in item.get(name, ()) if isinstance(each, dict)]


def text(item: Item, *names: str) -> str:
    """The first value that any of the properties has. An item stands for its name or its id."""
    for name in names:
        for value in item.get(name, ())[:5]:
            if isinstance(value, dict):
                value = next(iter(value.get("name") or value.get("@id") or ()), "")
            if not isinstance(value, dict | bool) and (words := plain_text(str(value))):
                return words
    return ""


def plain_text(value: str) -> str:
    value = value[:_LONGEST_TEXT]
    if ";" in value:  # Without one, `&copy=1` is part of an address. Templates often escape twice.
        value = unescape(unescape(value))
    printable = value if value.isprintable() else "".join(map(_printable, value))
    return " ".join(printable.split())


def _printable(character: str) -> str:
    """JSON can spell controls and half a surrogate pair, which cannot be stored."""
    return " " if character < " " or "\ud800" <= character <= "\udfff" else character


def is_a(item: Item, *kinds: str) -> bool:
    """Whether the name of one of its types holds any of these words."""
    types = [term(each) for each in item.get("@type", ())[:5] if isinstance(each, str)]
    return any(kind in each for each in types for kind in kinds)
