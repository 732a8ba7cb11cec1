"""Decides which changes meet `when`.

A table is met when all its keys are true and one has just become true. Tables of the watch,
the target and the receiver count together, as if they were one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import structs

from watcher.config.conditions import amount_text, amounts, combinations, currencies, split_amount
from watcher.config.schema import Condition
from watcher.diff.facts import changed_facts
from watcher.errors import UnreadableError
from watcher.notify.content import Content
from watcher.notify.filters import HEALTH
from watcher.notify.products import Product, ProductState, product_of
from watcher.notify.words import Words, times_said
from watcher.records import Change, ChangeKind, Fact, FactChange, Reason, by_product, value_text
from watcher.report.matching import MOST_REASONS
from watcher.report.safety import one_line
from watcher.urls import page_key
from watcher.verdicts.listings import listing_of

Tables = tuple[Condition, ...]
"""Tables that must all hold."""

_WITH_CONTENT = (ChangeKind.ADDED, ChangeKind.CHANGED, ChangeKind.SITEWIDE)
_TEXT_LENGTH = 200
_ROUNDING = 1e-9


class Key(NamedTuple):
    """One key of a table, for one product."""

    holds: bool
    is_new: bool
    said: str
    text: str | None = None
    """Where a word came or went."""


def keys_of(tables: Tables, product: Product, words: Words, stock: Key | None) -> Iterator[Key]:
    """Without `stock`, the words say whether it is in stock."""
    for table in tables:
        yield from _number_keys(table, product)
        if table.back_in_stock:
            yield stock or Key(words.is_in_stock(), words.is_back_in_stock, "in stock")
        for word in table.contains:
            text = words.came(word)
            holds = bool(text or times_said(word, words.text))
            yield Key(holds, bool(text), f"contains “{word}”", text)
        for word in table.lacks:
            text = words.went(word)
            yield Key(bool(text or not times_said(word, words.text)), bool(text), f"lacks “{word}”")


def _number_keys(table: Condition, product: Product) -> Iterator[Key]:
    if not amounts([table]):
        return
    price, earlier = product.price, product.earlier
    if price is None or product.number is None or not is_in(product.number, currencies([table])):
        yield Key(False, False, "")
        return
    for name, given, sign in (("below", table.below, -1), ("above", table.above, 1)):
        if given is not None:
            limit, unit = split_amount(given)
            # A price in a new currency has crossed nothing, unless the limit is in that one.
            is_first = bool(unit) or not product.was.prices
            is_new = sign * (earlier.last - limit) <= 0 if earlier else is_first
            yield Key(sign * (price - limit) > 0, is_new, f"{name} {amount_text(given)}")
    last, high, low = earlier or (price, price, price)
    steps = (("down", table.drops_by, -1, high), ("up", table.rises_by, 1, low))
    for name, given, sign, start in steps:
        if given is not None:
            step, unit = split_amount(given)
            least = abs(start) * step / 100 if unit == "%" else step
            moved, was = sign * (price - start), structs.replace(product.number, value=start)
            holds = moved > 0 and moved >= least * (1 - _ROUNDING)
            said = f"{name} by {amount_text(given)} or more from {value_text(was)}"
            yield Key(holds, sign * (price - last) > 0, said)


def is_in(number: Fact, units: Iterable[str]) -> bool:
    from watcher.numerals import may_be_same_currency

    return all(may_be_same_currency(number.unit, unit) for unit in units)


def described(keys: Iterable[Key], product: Product | None = None) -> str:
    """For example "below 200 and in stock, at 150.00 EUR"."""
    price = f", at {value_text(product.number)}" if product and product.number else ""
    return " and ".join(dict.fromkeys(key.said for key in keys)) + price


@dataclass
class ConditionJudge:
    """For one run, and for receivers that have the same conditions."""

    shared: Sequence[Sequence[Condition]]
    """The watch's `when` and the receiver's."""
    content: Content
    main_url: str
    states: dict[str, ProductState]
    """By page and product. It is updated."""

    def __post_init__(self) -> None:
        self._sent_as = defaultdict[str, set[str]](set)
        for key, state in self.states.items():
            self._keep(key, state)

    def _keep(self, key: str, state: ProductState) -> None:
        self.states[key] = state
        for alias in state.sent_as:
            self._sent_as[alias].add(key)

    def met(self, changes: Iterable[Change]) -> dict[str, list[Reason]]:
        """By id, the changes to send. One that no condition applies to has no reasons."""
        found, listings = {}, []
        for change in changes:
            # A product's own page goes first, so that its listings do not repeat it.
            if change.facts and self._lists_products(change):
                listings.append(change)
            else:
                found[change.id] = self._reasons(change)
        found |= {change.id: self._reasons(change) for change in listings}
        return {each: reasons for each, reasons in found.items() if reasons is not None}

    def _reasons(self, change: Change) -> list[Reason] | None:
        target = self.content.targets.get(change.event["watcherId"]) if change.event else None
        ways = combinations(*self.shared, target.target.when if target else ())
        if not ways or change.kind in HEALTH:
            return []
        if change.kind not in _WITH_CONTENT:
            return [] if change.url == self.main_url else None
        if change.backfill:
            return None
        try:
            reasons = list(self._met(change, ways))[:MOST_REASONS]
        except UnreadableError:
            return [Reason(change.id, "", "unread", "")]
        return [] if change.event and change.event["changeType"] == "removed" else reasons or None

    def _met(self, change: Change, ways: Sequence[Tables]) -> Iterator[Reason]:
        words = Words(lambda: self.content.text(self.content.page_of(change)), change)
        facts = () if change.kind is ChangeKind.SITEWIDE else self._facts(change)
        now, changed = by_product(facts), by_product(change.facts)
        names = list(dict.fromkeys([*changed, *now]))
        has_stock = any(fact.name == "availability" for fact in facts) or (
            not change.event and any(fact["name"] == "availability" for fact in change.facts)
        )
        of_products = [way for way in ways if _is_about_products(way, has_stock=has_stock)]
        source = change.event["watcherId"] if change.event else page_key(change.url)
        edited = {item["url"] for item in change.items}
        for name in names:
            places = _places(source, name, now[name], is_alone=len(names) == 1)
            known = filter(None, map(self.states.get, places))
            steps = self._steps(change, now[name], changed[name])
            product = product_of(name, now[name], steps, max(known, key=_run, default=None))
            if product.url and not changed[name] and product.url not in edited:
                continue
            stock = _stock_key(change, product, words) if has_stock else None
            keys = _first_met(of_products, product, words, stock)
            sent_as = _aliases(source, product) if keys else ()
            is_listed = bool(product.url) or len(names) > 1
            state = product.state(change.run, sent_as, is_listed=is_listed)
            if keys and (change.event or not self._is_repeated(source, product, state)):
                yield Reason(change.id, described(keys, product), "product", name)
            for place in places if keys or changed[name] else ():
                self._keep(place, state)
        others = [way for way in ways if way not in of_products]
        if keys := _first_met(others, Product(""), words, None):
            text = next((key.text for key in keys if key.text), "")
            yield Reason(change.id, described(keys), "words", one_line(text, _TEXT_LENGTH))

    def _steps(
        self, change: Change, facts: Sequence[Fact], changed: Sequence[FactChange]
    ) -> Sequence[FactChange]:
        """In a listing that is sorted by price, a new price may bring a product to another page."""
        has_come = changed and facts and facts[0].url and all(f["before"] is None for f in changed)
        before = self.content.listed_before(change, facts[0]) if has_come else ()
        return changed_facts(before, facts) if before else changed

    def _facts(self, change: Change) -> Sequence[Fact]:
        return self.content.facts(self.content.page_of(change))

    def _lists_products(self, change: Change) -> bool:
        with suppress(UnreadableError):
            return not change.event and any(fact.url for fact in self._facts(change))
        return False

    def _is_repeated(self, source: str, product: Product, state: ProductState) -> bool:
        """Whether another page has sent the same alert since this product last changed."""
        own = (source, listing_of(source)) if product.url else (source,)
        for alias in state.sent_as:
            others = (self.states[k] for k in self._sent_as[alias] if k.split(" ")[0] not in own)
            for other in others:
                # Two products with pages of their own may have one name and one price.
                is_twin = alias in other.sent_as and (state.is_listed or other.is_listed)
                stocks = {state.in_stock, other.in_stock}
                if is_twin and other.run > product.was.run and not stocks >= {True, False}:
                    return True
        return False


def _places(source: str, name: str, facts: Sequence[Fact], *, is_alone: bool) -> list[str]:
    """Where a product's state is kept. Its name changes as it is edited, or as variants come."""
    if facts and facts[0].url:
        source, is_alone = listing_of(source), False
    names = dict.fromkeys((name, *(fact.key for fact in facts if fact.key)))
    return [f"{source} {each}" for each in names] + [source] * is_alone


def _run(state: ProductState) -> int:
    return state.run


def _aliases(source: str, product: Product) -> tuple[str, ...]:
    """What the product at this price has in common on its own page and on a listing."""
    home = page_key(product.url) if product.url else source
    price = value_text(product.number) if product.number else ""
    return f"{home} {price}", f"{product.name.casefold()} {price}"


def _is_about_products(tables: Tables, *, has_stock: bool) -> bool:
    return bool(amounts(tables)) or (has_stock and any(each.back_in_stock for each in tables))


def _stock_key(change: Change, product: Product, words: Words) -> Key:
    is_back = product.was.in_stock is False
    if change.event:
        is_back = is_back or words.is_back_in_stock
    elif product.was.in_stock is None:
        # Some shops give no offer while they have none. A new product is not "back".
        is_back = change.kind is not ChangeKind.ADDED and not product.url
    return Key(bool(product.in_stock), is_back, "in stock")


def _first_met(
    ways: Sequence[Tables], product: Product, words: Words, stock: Key | None
) -> list[Key]:
    for tables in ways:
        keys = list(keys_of(tables, product, words, stock))
        if all(key.holds for key in keys) and any(key.is_new for key in keys):
            return keys
    return []
