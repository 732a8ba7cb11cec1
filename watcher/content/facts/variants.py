"""Turns variants into facts, with names and keys that do not depend on their order."""

from collections import Counter
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from watcher.content.facts.products import Variant
from watcher.records.facts import IN_STOCK, Availability, Fact

_BEST_FIRST = list(Availability)
_GONE = (Availability.OUT_OF_STOCK, Availability.DISCONTINUED)


def facts_of(variants: list[Variant], currency: str, *, is_listing: bool) -> Iterator[Fact]:
    """`currency` is the one to take where a variant has prices in several."""
    merged: dict[tuple[str, ...], Variant] = {}
    for each in variants:
        known = merged.setdefault((each.name, each.code, each.url, each.condition), each)
        if known is not each:
            known.offers += each.offers
    variants = list(merged.values())
    keys = _distinct(variants, lambda v: v.code or v.url, _address, _name, _condition)
    names = _distinct(variants, _name, _condition, lambda v: v.code, _end_of_address, _address)
    for variant, name, key in zip(variants, names, keys, strict=True):
        url = variant.url if is_listing and variant.url else None
        if price := _best_price(variant, currency):
            yield Fact(name, "price", *price, key, url)
        if states := [offer.availability for offer in variant.offers if offer.availability]:
            yield Fact(
                name, "availability", min(states, key=_BEST_FIRST.index).value, None, key, url
            )


def _best_price(variant: Variant, currency: str) -> tuple[float, str | None] | None:
    """The lowest of those that can be had."""
    units = [offer.currency for offer in variant.offers if offer.price]
    if not units:
        return None
    unit = currency if currency in units else next(filter(None, units), None)
    _, _, price = min(
        (offer.availability in _GONE, offer.availability not in (*IN_STOCK, None), offer.price)
        for offer in variant.offers
        if offer.price and offer.currency in (unit, None)
    )
    return price, unit or currency or None


def _distinct(variants: list[Variant], *parts: Callable[[Variant], str]) -> list[str]:
    """Each one's first part, with as many of the others as tell it from the rest."""
    labels = [parts[0](variant) for variant in variants]
    for part in parts[1:]:
        pairs = [(label, part(each)) for label, each in zip(labels, variants, strict=True)]
        kinds = Counter(label for label, _ in set(pairs))
        labels = [
            (f"{label} ({more})" if label else more) if more and kinds[label] > 1 else label
            for label, more in pairs
        ]
    return labels


def _name(variant: Variant) -> str:
    return variant.name


def _condition(variant: Variant) -> str:
    return variant.condition


def _address(variant: Variant) -> str:
    return variant.url


def _end_of_address(variant: Variant) -> str:
    path, _, query = variant.url.partition("?")
    values = ", ".join(pair.rpartition("=")[2] for pair in query.split("&"))
    return unquote(values or path.rstrip("/").rpartition("/")[2])
