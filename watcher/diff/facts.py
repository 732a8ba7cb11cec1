"""Compares prices and stock. Each difference is an edit of a block of kind FACT."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.content.stock import IN_STOCK_PHRASES, SOLD_OUT_PHRASES, availability_of
from watcher.noise.masks import mask_block
from watcher.noise.rules import NOISE_PATTERN, Rules
from watcher.numerals import possible_amounts
from watcher.records import (
    Block,
    BlockKind,
    Difference,
    Document,
    Edit,
    Fact,
    FactChange,
    HeldBack,
    Item,
    by_product,
    value_text,
)
from watcher.urls import page_key

PRODUCT_DATA = "product-data"

FactPair = tuple[Fact | None, Fact | None]
_Product = list[Fact]


def fact_block(fact: Fact) -> Block:
    text = f"{fact.name.capitalize()}: {value_text(fact)}"
    return Block(
        BlockKind.FACT, text, slot=fact.name, path=(fact.product,), owner=fact.product, fact=fact
    )


def changed_facts(before: Sequence[Fact], after: Sequence[Fact]) -> list[FactChange]:
    pairs = (pair for old, new in match_products(before, after) for pair in _differing(old, new))
    return fact_changes(pairs)


def fact_changes(pairs: Iterable[FactPair]) -> list[FactChange]:
    """A price in another currency is one that went and one that came."""
    found = []
    for old, new in pairs:
        is_same_unit = not (old and new) or (old.name, old.unit) == (new.name, new.unit)
        for was, now in [(old, new)] if is_same_unit else [(old, None), (None, new)]:
            fact, latest = now or was, new or old
            assert fact and latest
            before, after = (each.value if each else None for each in (was, now))
            found.append(
                FactChange(
                    product=latest.product,
                    name=fact.name,
                    before=before,
                    after=after,
                    unit=fact.unit,
                )
            )
    return found


def match_products(
    before: Sequence[Fact], after: Sequence[Fact]
) -> list[tuple[_Product, _Product]]:
    """The facts of each product on both sides. One that came or went has none on one side."""
    olds, news = by_product(before), by_product(after)
    partners: dict[str, str] = {}
    names: list[Callable[[Fact], object]] = [
        lambda fact: fact.key,
        lambda fact: fact.product,
        lambda fact: fact.url,
        # The page's only product is the same one under any name.
        lambda fact: len(olds) == len(news) == 1 and not fact.url,
    ]
    for name in names:
        taken = set(partners.values())
        waiting = {name(facts[0]): old for old, facts in olds.items() if old not in taken}
        for new, facts in news.items():
            if new not in partners and (found := name(facts[0])) and found in waiting:
                partners[new] = waiting.pop(found)
    pairs = [(olds.pop(partners[new]) if new in partners else [], news[new]) for new in news]
    return pairs + [(facts, []) for facts in olds.values()]


def paired(old: _Product, new: _Product) -> list[FactPair]:
    """One product's number before and after, and then its availability."""
    # A target's number may gain or lose its currency, and its name with it.
    was, now = ({fact.name == "availability": fact for fact in side} for side in (old, new))
    return [(was.get(is_stock), now.get(is_stock)) for is_stock in (False, True)]


def _differing(old: _Product, new: _Product) -> Iterator[FactPair]:
    for a, b in paired(old, new):
        is_same = a and b and a.value == b.value and (a.unit == b.unit or not (a.unit and b.unit))
        if (a or b) and not is_same:
            yield a, b


def shows(texts: Iterable[str], fact: Fact) -> bool:
    """Whether one of the texts has the fact's number, in any country's spelling."""
    if isinstance(fact.value, str):
        return False
    amounts = {fact.value, round(fact.value, 2)}
    return any(amounts & possible_amounts(text) for text in texts)


def with_facts(
    difference: Difference, before: Document, after: Document, rules: Rules
) -> Difference:
    """Adds the facts that differ to the difference between the two documents' blocks."""
    if before.facts == after.facts:
        return difference
    items = {page_key(i.url): i for edit in difference.edits for i in edit.items if i.url}
    edits, held, arrivals = [], [], dict[Item, Item]()
    for old, new in match_products(before.facts, after.facts):
        product = (new or old)[0]
        item = items.get(page_key(product.url)) if product.url else None
        if product.url and not (old and new) and not (item and item.kind == "edited"):
            # The listing's text says whether a product is new to it, or only changed page.
            if new and item and item.kind == "added":
                arrivals[item] = replace(item, facts=(*arrivals.get(item, item).facts, *new))
            continue
        is_only_data = not (old and new) and _is_as_shown(old or new, before, after, rules)
        # Some shops give no offer while they have no stock.
        is_only_data = is_only_data and not _speaks_of_stock(difference.edits)
        for pair in _differing(old, new):
            was, now = (fact_block(fact) if fact else None for fact in pair)
            rule = PRODUCT_DATA if is_only_data else _user_rule(was, now, difference.held, rules)
            if rule:
                went, came = (block.text if block else "" for block in (was, now))
                held.append(HeldBack(rule, went, came, product.product))
                continue
            own = _item_of(product, new, item)
            edits.append(Edit((product.product,), was, now, place=-1, items=own))
    for edit in difference.edits:
        edits.append(replace(edit, items=tuple(arrivals.get(each, each) for each in edit.items)))
    return replace(difference, edits=tuple(edits), held=(*difference.held, *held))


def _item_of(product: Fact, facts: _Product, in_text: Item | None) -> tuple[Item, ...]:
    """A listed product is an item, so that its edit is shown with that of its own page."""
    if not product.url:
        return ()
    if in_text and in_text.kind == "edited":
        return (in_text,)
    text = "\n".join([product.product, *(fact_block(fact).text for fact in facts)])
    return (Item("edited", product.product, product.url, text),)


def _is_as_shown(product: _Product, before: Document, after: Document, rules: Rules) -> bool:
    """Whether the page's text had the product's price before, and still has it."""
    prices = [fact for fact in product if fact.name == "price"]
    return rules.on(PRODUCT_DATA) and any(
        all(shows((b.text for b in each.blocks), price) for each in (before, after))
        for price in prices
    )


def _speaks_of_stock(edits: Iterable[Edit]) -> bool:
    lines = (block.text for edit in edits for block in (edit.old, edit.new) if block)
    phrases = (*IN_STOCK_PHRASES, *SOLD_OUT_PHRASES)
    return any(availability_of(x) or any(p in x.lower() for p in phrases) for x in lines)


def _user_rule(
    old: Block | None, new: Block | None, held: Sequence[HeldBack], rules: Rules
) -> str | None:
    """A user who ignores a price in the text does not want it from the data either."""
    if not (old and old.fact and new and new.fact):
        return None
    if mask_block(old, rules).words == mask_block(new, rules).words:
        return NOISE_PATTERN
    for rule in (IGNORE_SELECTOR, NOISE_PATTERN):
        own = [each for each in held if each.rule == rule]
        if shows((x.before for x in own), old.fact) and shows((x.after for x in own), new.fact):
            return rule
    return None
