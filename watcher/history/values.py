"""The history of prices, stock and targets' numbers, from a watch's stored versions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from watcher.diff.facts import match_products, paired
from watcher.history.timelines import Timelines
from watcher.history.value_index import ValueIndex
from watcher.records import ChangeKind, Fact
from watcher.records.values import ValueRow
from watcher.store import facts
from watcher.store.database import Store
from watcher.store.facts import VersionFacts
from watcher.store.watches import StoredWatch
from watcher.urls import page_key

PAGES_AT_ONCE = 200


@dataclass
class ProductHistory:
    product: str
    """Its latest name, which all its rows have."""
    url: str
    target: str
    last_seen: str
    own_page: str | None = None
    """Its own address, if the page at `url` only lists it."""
    key: str = ""
    facts: Sequence[Fact] = ()
    """Those that the page gives now."""
    rows: list[ValueRow] = field(default_factory=list)


class ValueHistory:
    def __init__(self, store: Store, watch: StoredWatch) -> None:
        self._store, self._watch_id = store, watch.id
        self._index = ValueIndex(store, watch)
        self._timelines = Timelines(store, watch.id)
        self.targets = self._index.targets.values()

    def of_page(self, page_id: int) -> list[ProductHistory]:
        """At every address that the page has had."""
        found: list[ProductHistory] = []
        for row in self._steps(self._index.of_pages(self._timelines.pages(page_id))):
            if target := self._index.targets.get(row.target):
                named = (structs.replace(f, product=target.label) for f in row.facts or ())
                row = row._replace(facts=tuple(named))
            _advance(found, row)
        for each in found:
            each.rows = [replace(row, product=each.product) for row in each.rows]
        return found

    def _steps(self, rows: list[VersionFacts]) -> list[VersionFacts]:
        """With a step for each time that the page was removed, and for each time it came back."""
        if not rows or self._timelines.is_unbroken(rows[0].page):
            return rows
        steps = list(rows)
        for event in self._timelines.absences(rows[0].page):
            earlier = [row for row in rows if row.run <= event.run]
            if earlier and earlier[-1].run < event.run:
                shown = earlier[-1].facts if event.kind == ChangeKind.ADDED else ()
                steps.append(earlier[-1]._replace(run=event.run, at=event.at, facts=shown))
        return sorted(steps, key=lambda row: row.run)

    def of_watch(self) -> list[ProductHistory]:
        stale = facts.stale_pages(self._store, self._watch_id, self._index.key)
        for start in range(0, len(stale), PAGES_AT_ONCE):
            self._index.of_pages(stale[start : start + PAGES_AT_ONCE])
        found = [each for row in self._newest() for each in self.of_page(row.page)]
        return _without_duplicates(found) + self.of_targets()

    def latest(self) -> list[ProductHistory]:
        """Each product without its rows, which is quick for a large shop."""
        self._index.catch_up()
        found = [
            replace(_product(new, row), facts=new if row.is_current else ())
            for row in self._newest()
            for _, new in match_products((), row.facts or ())
        ]
        return _without_duplicates(found) + self.of_targets()

    def of_targets(self) -> list[ProductHistory]:
        page_ids = facts.target_pages(self._store, self._watch_id)
        return [each for page_id in page_ids for each in self.of_page(page_id)]

    def _newest(self) -> Iterable[VersionFacts]:
        """One for each page, or for the pages that are one page at several addresses."""
        rows = (row for row in facts.newest(self._store, self._watch_id) if not row.target)
        return {self._timelines.pages(row.page)[0]: row for row in rows}.values()


def _product(shown: Sequence[Fact], row: VersionFacts) -> ProductHistory:
    return ProductHistory(shown[0].product, row.url, row.target, row.last_seen, shown[0].url)


def _advance(products: list[ProductHistory], row: VersionFacts) -> None:
    """Add a row to each product for each of its values that differs in this version."""
    shown = {each.product: each for each in products if each.facts}
    absent = [each for each in products if not each.facts]
    known = {name: each for each in absent for name in (each.product, each.key) if name}
    before = [fact for each in shown.values() for fact in each.facts]
    for old, new in match_products(before, row.facts or ()):
        latest = (new or old)[0]
        product = shown[old[0].product] if old else known.get(latest.key)
        product = product or known.get(latest.product)
        if product is None or (product.facts and not old):
            products.append(product := _product(new, row))
        for a, b in paired(old, new):
            if (fact := b or a) and not (a and b and (a.value, a.unit) == (b.value, b.unit)):
                value = b.value if b else None
                product.rows.append(ValueRow(row.at, row.url, "", fact.name, value, fact.unit))
        product.facts, product.url, product.last_seen = new, row.url, max(row.at, row.last_seen)
        product.product, product.key = latest.product, latest.key


def _without_duplicates(found: list[ProductHistory]) -> list[ProductHistory]:
    """Use a product's own page if it is watched. Otherwise merge the listings that show it."""
    own_pages = {page_key(each.url) for each in found if not each.own_page}
    listed = defaultdict(list)
    for each in found:
        if each.own_page and (key := page_key(each.own_page)) not in own_pages:
            listed[key, each.product].append(each)
    return [each for each in found if not each.own_page] + list(map(_joined, listed.values()))


def _joined(listings: list[ProductHistory]) -> ProductHistory:
    """Leaving a listing adds no row, because the product may have moved to another."""
    if len(listings) == 1:
        return listings[0]
    last: dict[str, object] = {}
    rows = []
    for row in sorted((row for each in listings for row in each.rows), key=lambda row: row.at):
        if row.value is not None and last.get(row.name) != (row.value, row.unit):
            last[row.name] = row.value, row.unit
            rows.append(row)
    return replace(max(listings, key=lambda each: bool(each.facts)), rows=rows)
