"""A product's price and stock as conditions see them: now, and as they were last known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from watcher.records import IN_STOCK, Fact, FactChange


class Prices(NamedTuple):
    """In one currency. `high` and `low` are since the product was last sent."""

    last: float
    high: float
    low: float


class ProductState(Struct, frozen=True, omit_defaults=True):
    """What is kept between runs. It outlasts a time in which the page gives no price."""

    prices: dict[str, Prices] = {}
    """By currency."""
    in_stock: bool | None = None
    run: int = 0
    """The run in which it last changed."""
    sent_as: tuple[str, ...] = ()
    """If that change was sent, the names by which another page may know the product."""
    is_listed: bool = False
    """Its page has other products too."""


@dataclass(frozen=True)
class Product:
    name: str
    number: Fact | None = None
    in_stock: bool | None = None
    url: str | None = None
    """Its own page, if this page only lists it."""
    was: ProductState = ProductState()  # noqa: RUF009 - it is frozen

    @property
    def price(self) -> float | None:
        return float(self.number.value) if self.number else None

    @property
    def earlier(self) -> Prices | None:
        """In the currency that it has now."""
        return self.was.prices.get(self.number.unit or "") if self.number else None

    def state(self, run: int, sent_as: tuple[str, ...], *, is_listed: bool) -> ProductState:
        prices = dict(self.was.prices)
        if self.number and (price := self.price) is not None:
            _, high, low = (None if sent_as else self.earlier) or (price, price, price)
            prices[self.number.unit or ""] = Prices(price, max(high, price), min(low, price))
        in_stock = self.was.in_stock if self.in_stock is None else self.in_stock
        return ProductState(prices, in_stock, run, sent_as, is_listed)


def product_of(
    name: str,
    facts: Sequence[Fact],
    changed: Sequence[FactChange] = (),
    state: ProductState | None = None,
) -> Product:
    """`facts` are its facts now, and `changed` those that differ from the capture before."""
    old = {fact.name == "availability": fact for fact in facts}
    for each in changed:
        old.pop(each["name"] == "availability", None)
    new = dict(old)
    for each in changed:
        for side, value in ((old, each["before"]), (new, each["after"])):
            if value is not None:
                side[each["name"] == "availability"] = Fact(name, each["name"], value, each["unit"])

    state = state or ProductState()
    prices = dict(state.prices)
    if number := old.get(False):
        price, known = float(number.value), prices.get(number.unit or "")
        # The condition is new, or the watch has had a new baseline.
        if known is None or known.last != price:
            prices[number.unit or ""] = Prices(price, price, price)
    was_in_stock = old[True].value in IN_STOCK if True in old else state.in_stock
    return Product(
        name,
        new.get(False),
        new[True].value in IN_STOCK if True in new else None,
        next((fact.url for fact in facts), None),
        ProductState(prices, was_in_stock, state.run),
    )
