"""Decides which changes meet `when`.

A table is met when all its keys hold and one of them has just come to hold. Tables of the watch,
the target and the receiver count together, as if they were one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from msgspec import structs

from watcher.config.conditions import amount_text, combinations
from watcher.config.schema import Condition
from watcher.errors import UnreadableError
from watcher.notify.filters import HEALTH
from watcher.notify.products import Product, ProductState, product_of
from watcher.notify.words import Words, times_said
from watcher.records import Change, ChangeKind, Fact, FactChange, Reason, value_text
from watcher.report.matching import MOST_REASONS
from watcher.report.safety import one_line
from watcher.urls import page_key

Tables = tuple[Condition, ...]
"""Tables that must all hold."""

_WITH_CONTENT = (ChangeKind.ADDED, ChangeKind.CHANGED, ChangeKind.SITEWIDE)
_TEXT_LENGTH = 200
_ROUNDING = 1e-9

_F = TypeVar("_F", Fact, FactChange)


class Content(Protocol):
    """What a change's page or target holds now. The methods may raise UnreadableError."""

    def facts(self, change: Change) -> Sequence[Fact]: ...

    def text(self, change: Change) -> str: ...


class Key(NamedTuple):
    """One key of a table, for one product."""

    holds: bool
    is_new: bool
    said: str
    text: str | None = None
    """Where a word came or went."""


def needs_number(tables: Iterable[Condition]) -> bool:
    amounts = (each for t in tables for each in (t.below, t.above, t.drops_by, t.rises_by))
    return any(each is not None for each in amounts)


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
    price, earlier = product.price, product.earlier
    if price is None or product.number is None:
        yield from [Key(False, False, "")] * needs_number([table])
        return
    for name, limit, sign in (("below", table.below, -1), ("above", table.above, 1)):
        if limit is not None:
            # A price in a new currency has crossed nothing.
            is_new = sign * (earlier.last - limit) <= 0 if earlier else not product.was.prices
            yield Key(sign * (price - limit) > 0, is_new, f"{name} {amount_text(limit)}")
    last, high, low = earlier or (price, price, price)
    steps = (("down", table.drops_by, -1, high), ("up", table.rises_by, 1, low))
    for name, step, sign, start in steps:
        if step is not None:
            least = abs(start) * float(step[:-1]) / 100 if isinstance(step, str) else step
            moved, was = sign * (price - start), structs.replace(product.number, value=start)
            holds = moved > 0 and moved >= least * (1 - _ROUNDING)
            said = f"{name} by {amount_text(step)} or more from {value_text(was)}"
            yield Key(holds, sign * (price - last) > 0, said)


def described(keys: Iterable[Key], product: Product | None = None) -> str:
    """For example "below 200 and in stock, at 150.00 EUR"."""
    price = f", at {value_text(product.number)}" if product and product.number else ""
    return " and ".join(dict.fromkeys(key.said for key in keys)) + price


def by_product(facts: Iterable[_F]) -> defaultdict[str, list[_F]]:
    products = defaultdict(list)
    for fact in facts:
        products[fact.product if isinstance(fact, Fact) else fact["product"]].append(fact)
    return products


@dataclass
class ConditionJudge:
    """For one run, and for receivers that have the same conditions."""

    shared: Sequence[Sequence[Condition]]
    """The watch's `when` and the receiver's."""
    of_targets: Mapping[str, Sequence[Condition]]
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
        own = self.of_targets.get(change.event["watcherId"], ()) if change.event else ()
        ways = combinations(*self.shared, own)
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
        words = Words(lambda: self.content.text(change), change)
        facts = () if change.kind is ChangeKind.SITEWIDE else self.content.facts(change)
        now, changed = by_product(facts), by_product(change.facts)
        names = list(dict.fromkeys([*changed, *now]))
        has_stock = any(fact.name == "availability" for fact in facts) or (
            not change.event and any(fact["name"] == "availability" for fact in change.facts)
        )
        of_products = [way for way in ways if _is_about_products(way, has_stock=has_stock)]
        source = change.event["watcherId"] if change.event else page_key(change.url)
        edited = {item["url"] for item in change.items}
        for name in names:
            key = source if len(names) == 1 else f"{source} {name}"
            product = product_of(name, now[name], changed[name], self.states.get(key))
            if product.url and not changed[name] and product.url not in edited:
                continue
            stock = _stock_key(change, product, words) if has_stock else None
            keys = _first_met(of_products, product, words, stock)
            sent_as = _aliases(source, product) if keys else ()
            is_listed = bool(product.url) or len(names) > 1
            state = product.state(change.run, sent_as, is_listed=is_listed)
            if keys and (change.event or not self._is_repeated(source, product, state)):
                yield Reason(change.id, described(keys, product), "product", name)
            if keys or changed[name]:
                self._keep(key, state)
        others = [way for way in ways if way not in of_products]
        if keys := _first_met(others, Product(""), words, None):
            text = next((key.text for key in keys if key.text), "")
            yield Reason(change.id, described(keys), "words", one_line(text, _TEXT_LENGTH))

    def _lists_products(self, change: Change) -> bool:
        with suppress(UnreadableError):
            return not change.event and any(fact.url for fact in self.content.facts(change))
        return False

    def _is_repeated(self, source: str, product: Product, state: ProductState) -> bool:
        """Whether another page has sent the same since this one last changed, even a run ago."""
        for alias in state.sent_as:
            others = (self.states[k] for k in self._sent_as[alias] if k.split(" ")[0] != source)
            for other in others:
                # Two products with pages of their own may have one name and one price.
                is_twin = alias in other.sent_as and (state.is_listed or other.is_listed)
                stocks = {state.in_stock, other.in_stock}
                if is_twin and other.run > product.was.run and not stocks >= {True, False}:
                    return True
        return False


def _aliases(source: str, product: Product) -> tuple[str, ...]:
    """What the product at this price has in common on its own page and on a listing."""
    home = page_key(product.url) if product.url else source
    price = value_text(product.number) if product.number else ""
    return f"{home} {price}", f"{product.name.casefold()} {price}"


def _is_about_products(tables: Tables, *, has_stock: bool) -> bool:
    return needs_number(tables) or (has_stock and any(each.back_in_stock for each in tables))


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
