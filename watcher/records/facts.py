"""What a page says about a product's price or stock, and the number in a target's value."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, TypedDict, TypeVar

from msgspec import Struct

FactName = Literal["price", "availability", "value"]
"""`value` is a target's number that has no currency."""


class Availability(StrEnum):
    IN_STOCK = "in_stock"
    LIMITED = "limited_availability"
    PRE_ORDER = "pre_order"
    BACK_ORDER = "back_order"
    OUT_OF_STOCK = "out_of_stock"
    DISCONTINUED = "discontinued"


IN_STOCK = frozenset({Availability.IN_STOCK, Availability.LIMITED})
_WITHOUT_CENTS = frozenset(("CLP", "ISK", "JPY", "KRW", "VND"))


class Fact(Struct, frozen=True, array_like=True, gc=False):
    """A page has one at most for each `product` and `name`."""

    product: str
    """Its name, with what tells a variant from the others. For a target, the label."""
    name: FactName
    value: float | str
    """A number, or for `availability` one of Availability's values."""
    unit: str | None = None
    """A currency's three-letter code, or its sign where that stands for several."""
    key: str = ""
    """A SKU or an address, by which a product is known when its name is edited."""
    url: str | None = None
    """The product's own page, if this page only lists it."""


class FactChange(TypedDict):
    """`before` or `after` is None where there was or is no such fact in that unit."""

    product: str
    name: FactName
    before: float | str | None
    after: float | str | None
    unit: str | None


_F = TypeVar("_F", Fact, FactChange)


def by_product(facts: Iterable[_F]) -> defaultdict[str, list[_F]]:
    products = defaultdict(list)
    for fact in facts:
        products[fact.product if isinstance(fact, Fact) else fact["product"]].append(fact)
    return products


def number_text(fact: Fact | FactChange, number: float) -> str:
    """With no separator of thousands, which some readers would take for a decimal sign."""
    name, unit = (fact.name, fact.unit) if isinstance(fact, Fact) else (fact["name"], fact["unit"])
    whole, _, decimals = f"{number:.8f}".rstrip("0").partition(".")
    if name == "price" and unit not in _WITHOUT_CENTS:
        decimals = decimals.ljust(2, "0")
    return f"{whole}.{decimals}" if decimals else whole


def value_text(fact: Fact) -> str:
    """For example "249.00 EUR" or "out of stock"."""
    if isinstance(fact.value, str):
        return fact.value.replace("_", " ")
    return f"{number_text(fact, fact.value)} {fact.unit or ''}".rstrip()
