"""The price and the stock that a product's offers state."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from watcher.content.facts.schema import Item, children, is_a, term, text
from watcher.records.facts import Availability

_SPELLINGS = {
    Availability.IN_STOCK: "instock instoreonly onlineonly available availablefororder madetoorder",
    Availability.LIMITED: "limitedavailability limitedstock lowstock",
    Availability.PRE_ORDER: "preorder presale",
    Availability.BACK_ORDER: "backorder backordered onbackorder",
    Availability.OUT_OF_STOCK: "outofstock oos soldout reserved unavailable notavailable",
    Availability.DISCONTINUED: "discontinued",
}
_STATES = {word: state for state, words in _SPELLINGS.items() for word in words.split()}
_DECIMAL = re.compile(r"\d+(?:\.\d+)?")
_CODE = re.compile(r"[A-Za-z]{3}")
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR"}
# These have no cents in use, so 12.990 is thousands.
_WHOLE = frozenset(("CLP", "COP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "VND"))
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
    """Those that state anything. A product with none may state its price itself."""
    for item in children(product, "offers", "offer") or [product]:
        whole = _offer(item, text(product, "pricecurrency"))
        inner = [] if item is product else children(item, "offers")
        parts = [_offer(each, whole.currency or "") for each in inner]
        if not any(part.price for part in parts):
            parts = [whole]
        for part in parts:
            state = part.availability or whole.availability or _availability(product)
            if part.price or state:
                yield part._replace(availability=state)


def _offer(item: Item, currency: str) -> Offer:
    currency = text(item, "pricecurrency") or currency
    prices = (
        _price(each, text(each, "pricecurrency") or currency) for each in _price_holders(item)
    )
    price, unit = next((each for each in prices if each[0]), (None, _unit(currency)))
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
        for each in children(offer, "pricespecification")[:20]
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
        written = text(item, name)[:100]
        if _DECIMAL.fullmatch(written) and currency.upper() not in _WHOLE:
            amount = float(written)
        elif written and not written.startswith("-") and "{" not in written:
            from price_parser import Price

            parsed = Price.fromstring(written)
            amount, currency = parsed.amount_float or 0, currency or parsed.currency or ""
        else:
            continue
        if 0 < amount < _HIGHEST:
            return round(amount, 6), _unit(currency)
    return None, None


def _unit(currency: str) -> str | None:
    if _CODE.fullmatch(currency):
        return currency.upper()
    return _SIGNS.get(currency, currency if 0 < len(currency) <= 4 else None)


def _availability(item: Item) -> Availability | None:
    return _STATES.get(re.sub("[^a-z]", "", term(text(item, "availability"))))
