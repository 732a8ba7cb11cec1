"""The price and the stock that a product's offers state."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from watcher.content.facts.schema import Item, children, is_a, term, text
from watcher.content.stock import availability_of
from watcher.numerals import find_numbers, plain
from watcher.records.facts import Availability

_DECIMAL = re.compile(r"\d+(?:\.\d+)?")
_CODE = re.compile(r"[A-Za-z]{3}")
_NO_PRICE = re.compile(r"^-|[{<]|\de[+-]?\d")
# These have no cents in use, so 12.990 is thousands.
_WHOLE = frozenset(("CLP", "COP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "VND"))
_IN_THOUSANDTHS = frozenset(("BHD", "JOD", "KWD", "OMR", "TND"))
_HIGHEST = 1e13
_CODES = ("sku", "gtin13", "gtin", "gtin12", "gtin14", "gtin8", "isbn", "productid")


class Offer(NamedTuple):
    price: float | None
    currency: str | None
    availability: Availability | None
    name: str
    code: str
    url: str
    seller: str
    condition: str
    """Empty for a new product."""
    is_range: bool


def code_of(item: Item) -> str:
    """Its SKU, or another number that stands for it."""
    return text(item, *_CODES)


def offers_of(product: Item) -> Iterator[Offer]:
    """A product with no offers may state its price itself."""
    for item in children(product, "offers", "offer") or [product]:
        whole = _offer(item, text(product, "pricecurrency"))
        state = whole.availability or _availability(product)
        has_priced_part = False
        for inner in [] if item is product else children(item, "offers"):
            part = _offer(inner, whole.currency or "")
            has_priced_part |= bool(part.price)
            yield part._replace(availability=part.availability or (state if part.price else None))
        if not has_priced_part:
            yield whole._replace(availability=state)


def _offer(item: Item, currency: str) -> Offer:
    currency = text(item, "pricecurrency") or currency
    prices = (
        _price(each, text(each, "pricecurrency") or currency) for each in _price_holders(item)
    )
    price, unit = next((each for each in prices if each[0]), (None, _unit(currency[:10])))
    offered = next(iter(children(item, "itemoffered")), {})
    condition = term(text(item, "itemcondition")).removesuffix("condition")
    return Offer(
        price,
        unit,
        _availability(item),
        name=text(offered, "name") or text(item, "name"),
        code=code_of(item) or code_of(offered),
        url=text(item, "url") or text(offered, "url"),
        seller=text(item, "seller", "offeredby"),
        condition=condition if condition in ("used", "refurbished", "damaged") else "",
        is_range="lowprice" in item,
    )


def _price_holders(offer: Item) -> list[Item]:
    """First what anyone pays for one today: not the list price, a member's, or that for a kilo."""
    specifications = [
        each
        for each in children(offer, "pricespecification")[:10]
        if not is_a(each, "charge") and not each.get("validformembertier")
    ]
    specifications.sort(key=lambda each: bool(children(each, "eligiblequantity")))
    kinds: dict[str, list[Item]] = {}
    for each in specifications:
        is_per_unit = children(each, "referencequantity")
        kinds.setdefault("unit" if is_per_unit else term(text(each, "pricetype")), []).append(each)
    order = ("", "regularprice", "unit", "listprice")
    return [*kinds.get("saleprice", ()), offer, *(e for k in order for e in kinds.get(k, ()))]


def _price(item: Item, currency: str) -> tuple[float | None, str | None]:
    """A range counts by its lowest price. Zero stands for a price that is not given."""
    for name in ("price", "lowprice", "minprice"):
        written = text(item, name)
        for inner in children(item, name)[:1]:
            amount = next(iter(children(inner, "sales")), inner)  # as Salesforce's shops have it
            written = text(amount, "value", "price", "amount")
            currency = currency or text(amount, "currency", "pricecurrency")
        price, unit = _parse(written[:60], _unit(currency[:10]))
        if 0 < price < _HIGHEST:
            return round(price, 6), unit
    return None, None


@lru_cache(maxsize=256)
def _parse(written: str, unit: str | None) -> tuple[float, str | None]:
    if _DECIMAL.fullmatch(written) and unit not in _WHOLE:
        return float(written), unit
    numbers = [] if _NO_PRICE.search(written) else find_numbers(plain(written))
    if not numbers:
        return 0, None
    number = next((each for each in numbers if each.currency), numbers[0])
    unit = unit or number.currency
    # Of the two readings of 1,299, the one with thousands is nearly always meant.
    choose = min if unit in _IN_THOUSANDTHS else max
    return choose(number.values(lambda: ""), default=0), unit


@lru_cache(maxsize=64)
def _unit(currency: str) -> str | None:
    if _CODE.fullmatch(currency):
        return currency.upper()
    return find_numbers(plain(f"1 {currency}"))[0].currency if currency else None


def _availability(item: Item) -> Availability | None:
    return availability_of(term(text(item, "availability")))
