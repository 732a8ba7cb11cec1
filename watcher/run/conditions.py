"""Applies `when` to a run, and warns of a condition that holds already or cannot be checked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice

from msgspec import Struct

from watcher.config.conditions import amounts, combinations, currencies
from watcher.config.credentials import main_url
from watcher.config.schema import Condition, Receiver
from watcher.errors import UnreadableError
from watcher.notify import conditions
from watcher.notify.conditions import ConditionJudge, Key, Tables, is_in
from watcher.notify.content import Content
from watcher.notify.filters import is_at
from watcher.notify.products import Product, ProductState, product_of
from watcher.notify.words import Words, stock_counts
from watcher.records import Change, Fact, Page, Reason, by_product
from watcher.report.safety import one_line
from watcher.run.judge import RunVerdict
from watcher.run.run import Run
from watcher.store import conditions as stored
from watcher.store import digests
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
        crawl, targets = judged.site.crawl if judged.site else None, judged.targets
        pages, earlier = (
            (each.page for each in judged.verdicts),
            crawl.pages.values() if crawl else (),
        )
        self._content = Content(run.documents, pages, (each.target for each in targets), earlier)
        self._home = crawl.home if crawl else None
        self._memory = stored.load(run.store, run.watch.id, _Memory)
        self._met: dict[str, dict[str, list[Reason]]] = {}
        for receiver in (_EVERYONE, *receivers):
            if (group := _group(receiver)) not in self._met:
                self._met[group] = self._judge(receiver)

    def _judge(self, receiver: Receiver) -> dict[str, list[Reason]]:
        settings, patterns = self._run.settings, receiver.url_patterns
        states = self._memory.products.setdefault(_group(receiver), {})
        levels, url = (settings.when, receiver.when), main_url(settings)
        judge = ConditionJudge(levels, self._content, url, states)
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

    def _ways(self, own: Sequence[Condition] = ()) -> list[Tables]:
        whens = dict.fromkeys([each.when for each in self._receivers] or [()])
        return [way for when in whens for way in combinations(self._run.settings.when, when, own)]

    def warnings(self) -> Iterator[str]:
        """Call it before `commit`."""
        content = self._content
        read = [page for page in content.pages.values() if page.was_read]
        targets = [page for page in content.target_pages.values() if page.was_read]
        ways = {
            "": self._ways(),
            **{k: self._ways(t.target.when) for k, t in content.targets.items()},
        }
        with suppress(UnreadableError):
            pages = list(self._content.pages.values())
            if read and (lack := self._lack(pages, ways[""])):
                yield (
                    f"`when` needs {lack}, and no page of this watch gives that in its product "
                    "data; watch the value as a target, or use contains."
                )
            for page in targets:
                if self._content.text(page) and (lack := self._lack([page], ways[page.target])):
                    yield self._target_warning(page, lack)
            if (read or targets) and self._memory.seen != (seen := digest(repr(ways))):
                self._memory.seen = seen
                reasons = (r for met in self._met.values() for each in met.values() for r in each)
                named = {each.text for each in reasons if each.where == "product"}
                sent = (c for c in self._found if any(m.get(c.id) for m in self._met.values()))
                told = {c.event["watcherId"] if c.event else c.url for c in sent}
                quiet = (p for p in (*targets, *read) if (p.target or p.url) not in told)
                holding = (x for p in quiet for x in self._holding(p, ways[p.target]))
                yield from _already([x for x in holding if x[0] not in named])

    def _lack(self, pages: Sequence[Page], ways: Sequence[Tables]) -> str | None:
        """What the conditions need and none of the pages has."""
        tables = [table for way in ways for table in way]

        def facts() -> Iterator[Fact]:
            return (fact for page in pages for fact in self._content.facts(page))

        if amounts(tables) and all(fact.name == "availability" for fact in facts()):
            return "a price or a number"
        for unit in currencies(tables):
            if not any(f.name != "availability" and is_in(f, [unit]) for f in facts()):
                return f"a price in {unit}"
        names = (fact.name for fact in facts())
        needs_stock = any(table.back_in_stock for table in tables) and "availability" not in names
        is_missing = needs_stock and not any(
            sum(stock_counts(self._content.text(p))) for p in pages
        )
        return "to know what is in stock" if is_missing else None

    def _target_warning(self, page: Page, lack: str) -> str:
        assert page.reference
        target = self._content.targets[page.target]
        doubt = self._run.documents.value_doubt(page.reference, target.selection)
        value = one_line(self._content.text(page), 60)
        why = doubt or f"Its value is {value!r}; check its selector, or use contains."
        return f"`when` needs {lack}, and the target {target.label!r} does not give that. {why}"

    def _holding(self, page: Page, ways: Sequence[Tables]) -> Iterator[tuple[str, str]]:
        """Each product for which a condition holds, and that condition."""
        if not ways:
            return
        words = Words(partial(self._content.text, page))
        facts = by_product(self._content.facts(page))
        products = [product_of(name, own) for name, own in facts.items()]
        # Most pages of a site lack any one word.
        is_main = bool(page.target) or page.url == self._home or len(self._content.pages) == 1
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
            f"Your condition is already met for {', '.join(named)}{more}. "
            "You get a message only if it stops being met, and is then met again."
        )


@lru_cache(maxsize=64)
def _group(receiver: Receiver) -> str:
    return digest(repr(receiver.when), receiver.url_patterns)
