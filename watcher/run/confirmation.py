"""Which pages are fetched again before they are reported."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from watcher.errors import UnreadableError
from watcher.records import Fetch, Outcome
from watcher.run.crawl import SiteCrawl
from watcher.utils import digest
from watcher.verdicts.compare import VOLATILE, CaptureComparison, compare
from watcher.verdicts.policy import Policy
from watcher.verdicts.site import page_read

MAX_CONFIRMATIONS = 250
"""For the first round. The later rounds together get as many again."""


def _in_question(
    site: SiteCrawl, policy: Policy, keys: Iterable[str]
) -> Iterator[tuple[str, CaptureComparison]]:
    """The pages that have an edit, however small, or a volatile place that has not been told."""
    policy, crawl = replace(policy, min_change_ratio=0, finds_walls=False), site.result()
    for key in keys:
        before, after = crawl.reference(key), crawl.results[key].capture
        if before and after and (before != after or crawl.pages[key].state.marks):
            try:
                read = page_read(crawl.pages[key], after, crawl, policy.loader)
                page, _, evidence = read.in_its_language(policy)
            except UnreadableError:
                continue
            comparison = compare(page.reference, after, policy, replace(evidence, candidate=None))
            if comparison.edits or comparison.needs_fetch:
                yield key, comparison


def pending_pages(site: SiteCrawl, policy: Policy) -> list[Fetch]:
    """The pages that differ, but not yet for `stability_checks` checks in a row."""
    return [
        site.again(key, is_check=True)
        for key, each in _in_question(site, policy, site.results)
        if site.pages[key].state.checks + each.evidence.checks < policy.stability_checks
    ]


def confirmation_fetches(site: SiteCrawl, policy: Policy, run: int) -> Iterator[list[Fetch]]:
    """In rounds. Ask for the next one when the results of the last have been recorded."""
    keys = _first_round(site, policy, run)[:MAX_CONFIRMATIONS]
    room, rounds = MAX_CONFIRMATIONS, 0
    while keys:
        yield [site.again(key) for key in keys]
        rounds += 1
        answered = (key for key in keys if len(site.confirmations.get(key, ())) == rounds)
        keys = [k for k, each in _in_question(site, policy, answered) if each.needs_fetch][:room]
        room -= len(keys)


def _first_round(site: SiteCrawl, policy: Policy, run: int) -> list[str]:
    gone = [
        key
        for key, result in site.results.items()
        if result.outcome is Outcome.GONE and key in site.pages and site.pages[key].live_reference
    ]
    keys = site.results if policy.loader.rules.on(VOLATILE) else ()
    # Hashes, since the texts of a large site would not fit in memory.
    texts = {
        key: tuple({hash(b.text) for edit in each.edits for b in (edit.old, edit.new) if b})
        for key, each in _in_question(site, policy, keys)
    }
    # Text that many pages agree on needs confirming less than text that stands alone.
    pages_with = Counter(text for own in texts.values() for text in own)
    edited = sorted(filter(texts.get, texts), key=lambda k: min(pages_with[t] for t in texts[k]))
    # In another order each run, so that all get a turn on a site that has too many.
    marked = sorted((key for key in texts if not texts[key]), key=lambda key: digest(key, run))
    return gone + edited + marked
