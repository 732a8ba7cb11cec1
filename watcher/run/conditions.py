"""Applies `when` to a run, and warns of a condition that holds already or cannot be checked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import islice

from msgspec import Struct

from watcher.config.conditions import combinations
from watcher.config.credentials import main_url
from watcher.config.schema import Condition, Receiver
from watcher.errors import UnreadableError
from watcher.notify import conditions
from watcher.notify.conditions import ConditionJudge, Key, Tables, needs_number
from watcher.notify.filters import is_at
from watcher.notify.products import Product, ProductState, product_of
from watcher.notify.words import Words, stock_counts
from watcher.records import Change, Fact, Page, Reason
from watcher.report.safety import one_line
from watcher.run.judge import RunVerdict
from watcher.run.run import Run
from watcher.store import conditions as stored
from watcher.store import digests
from watcher.urls import key_among
from watcher.utils import count, digest

_EVERYONE = Receiver(url="")
"""Stands for the digests, which have only the watch's and the targets' conditions."""


class _Memory(Struct, omit_defaults=True):
    seen: str = ""
    """A digest of the conditions that were last checked for holding already."""
    products: dict[str, dict[str, ProductState]] = {}
    """For each set of receivers that have the same `when` and `url_patterns`."""


class RunConditions:
    def __init__(
        self, run: Run, judged: RunVerdict, receivers: Sequence[Receiver], found: Sequence[Change]
    ) -> None:
        self._run, self._found, self._receivers = run, found, receivers
        self._targets = {each.target.id: each for each in judged.targets}
        self._of_targets = {key: each.target.target.when for key, each in self._targets.items()}
        self._judged, self._home = judged, judged.site.crawl.home if judged.site else None
        self._memory = stored.load(run.store, run.watch.id, _Memory)
        self._met: dict[str, dict[str, list[Reason]]] = {}
        for receiver in (_EVERYONE, *receivers):
            if (group := _group(receiver)) not in self._met:
                self._met[group] = self._judge(receiver)

    def _judge(self, receiver: Receiver) -> dict[str, list[Reason]]:
        settings, patterns = self._run.settings, receiver.url_patterns
        states = self._memory.products.setdefault(_group(receiver), {})
        levels, url = (settings.when, receiver.when), main_url(settings)
        judge = ConditionJudge(levels, self._of_targets, self, url, states)
        return judge.met(c for c in self._found if not patterns or is_at(c, patterns))

    def met(self, receiver: Receiver, change: Change) -> list[Reason] | None:
        """None if the change does not meet the receiver's conditions."""
        if change.run != self._run.number:
            # It is the earlier notice of a part that came late.
            return None if self._run.settings.when or receiver.when else []
        return self._met[_group(receiver)].get(change.id)

    def commit(self) -> None:
        """In the run's transaction, once its changes are stored."""
        run, memory, met = self._run, self._memory, self._met[_group(_EVERYONE)]
        digests.narrow(run.store, run.watch.id, {c.id: met.get(c.id) for c in self._found})
        if self._found:
            # Receivers that this run did not have would go on from prices that are out of date.
            memory.products = {group: memory.products[group] for group in self._met}
        if not run.is_trial:
            stored.save(run.store, run.watch.id, memory)

    @cached_property
    def _pages(self) -> dict[str, Page]:
        pages = (each.page for each in self._judged.verdicts)
        return {page.key: page for page in pages if page.live_reference and not page.target}

    def _page_of(self, change: Change) -> Page:
        if change.event:
            return self._targets[change.event["watcherId"]].verdict.page
        if page := self._pages.get(key_among(change.url, self._pages)):
            return page
        raise UnreadableError("the page is no longer there")

    def facts(self, change: Change) -> Sequence[Fact]:
        return self._facts(self._page_of(change))

    def text(self, change: Change) -> str:
        return self._text(self._page_of(change))

    def _facts(self, page: Page) -> Sequence[Fact]:
        assert page.reference
        if not page.target:
            return self._run.documents.document(page.reference).facts
        target = self._targets[page.target].target
        return self._run.documents.value_facts(page.reference, target.selection, target.label)

    def _text(self, page: Page) -> str:
        assert page.reference
        if page.target:
            selection = self._targets[page.target].target.selection
            return self._run.documents.value(page.reference, selection).text or ""
        blocks = self._run.documents.document(page.reference).blocks
        return "\n".join(block.text for block in blocks if not block.chrome)

    def _ways(self, own: Sequence[Condition] = ()) -> list[Tables]:
        whens = dict.fromkeys([each.when for each in self._receivers] or [()])
        return [way for when in whens for way in combinations(self._run.settings.when, when, own)]

    def warnings(self) -> Iterator[str]:
        """Call it before `commit`."""
        read = [page for page in self._pages.values() if page.was_read]
        targets = [t.verdict.page for t in self._targets.values() if t.verdict.page.was_read]
        ways = {"": self._ways(), **{k: self._ways(own) for k, own in self._of_targets.items()}}
        with suppress(UnreadableError):
            pages = list(self._pages.values())
            if read and (lack := self._lack(pages, ways[""])):
                yield (
                    f"`when` needs {lack}, and no page of this watch gives that in its product "
                    "data; watch the value as a target, or use contains."
                )
            for page in targets:
                if self._text(page) and (lack := self._lack([page], ways[page.target])):
                    yield self._target_warning(page, lack)
            if (read or targets) and self._memory.seen != (seen := digest(repr(ways))):
                self._memory.seen = seen
                sent = (c for c in self._found if any(m.get(c.id) for m in self._met.values()))
                told = {c.event["watcherId"] if c.event else c.url for c in sent}
                quiet = (p for p in (*targets, *read) if (p.target or p.url) not in told)
                yield from _already([x for p in quiet for x in self._holding(p, ways[p.target])])

    def _lack(self, pages: Sequence[Page], ways: Sequence[Tables]) -> str | None:
        """What the conditions need and none of the pages has."""
        tables = [table for way in ways for table in way]
        names = (fact.name for page in pages for fact in self._facts(page))
        if needs_number(tables) and all(name == "availability" for name in names):
            return "a price or a number"
        names = (fact.name for page in pages for fact in self._facts(page))
        needs_stock = any(table.back_in_stock for table in tables) and "availability" not in names
        is_missing = needs_stock and not any(sum(stock_counts(self._text(p))) for p in pages)
        return "to know what is in stock" if is_missing else None

    def _target_warning(self, page: Page, lack: str) -> str:
        assert page.reference
        target = self._targets[page.target].target
        doubt = self._run.documents.value_doubt(page.reference, target.selection)
        value = one_line(self._text(page), 60)
        why = doubt or f"Its value is {value!r}; check its selector, or use contains."
        return f"`when` needs {lack}, and the target {target.label!r} does not give that. {why}"

    def _holding(self, page: Page, ways: Sequence[Tables]) -> Iterator[tuple[str, str]]:
        """Each product for which a condition holds, and that condition."""
        if not ways:
            return
        words = Words(partial(self._text, page))
        facts = conditions.by_product(self._facts(page))
        products = [product_of(name, own) for name, own in facts.items()]
        # Most pages of a site lack any one word.
        is_main = bool(page.target) or page.url == self._home or len(self._pages) == 1
        for product in products or [Product(page.title or page.url)] * is_main:
            stock = None if product.in_stock is None else Key(product.in_stock, False, "in stock")
            for way in ways:
                keys = list(conditions.keys_of(way, product, words, stock))
                if all(key.holds for key in keys) and (is_main or not any(t.lacks for t in way)):
                    yield product.name, conditions.described(keys, product)
                    break


def _already(holding: Sequence[tuple[str, str]]) -> Iterator[str]:
    found = dict(holding)
    named = [f"{one_line(name, 60)} ({said})" for name, said in islice(found.items(), 3)]
    more = f" and {count(len(found) - 3, 'other product')}" if len(found) > 3 else ""
    if named:
        yield (
            f"`when` already holds for {', '.join(named)}{more}. "
            "A message is sent only when it comes to hold anew."
        )


@lru_cache(maxsize=64)
def _group(receiver: Receiver) -> str:
    return digest(repr(receiver.when), receiver.url_patterns)
