"""Which pages are fetched again before they are reported."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from watcher.config.schema import Settings
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.records import Fetch, Outcome
from watcher.run.comparisons import VOLATILE, Comparison, compare_page
from watcher.run.crawl import SiteCrawl
from watcher.utils import digest

MAX_CONFIRMATIONS = 250
"""For the first round. The later rounds together get as many again."""


def _comparison(site: SiteCrawl, reader: DocumentCache, key: str) -> Comparison | None:
    before, after = site.reference(key), site.looks[key].capture
    if before is None or after is None or not before.made_like(after):
        return None
    try:
        return compare_page(reader, site.pages[key], before, after, site.repeats.get(key, ()))
    except UnreadableError:
        return None


def _in_question(site: SiteCrawl, reader: DocumentCache) -> dict[str, Comparison]:
    """The pages that have an edit to tell, or a marked place whose text has not been told."""
    edited = site.compare_all()
    keys = (
        k for k in site.looks if k in edited or (k in site.pages and site.pages[k].memory.marks)
    )
    found = {key: _comparison(site, reader, key) for key in keys}
    return {key: each for key, each in found.items() if each and (each.edits or each.needs_fetch)}


def pending_pages(site: SiteCrawl, reader: DocumentCache, settings: Settings) -> list[Fetch]:
    """The pages that differ, but not yet for `stability_checks` checks in a row."""
    return [
        site.again(key, is_check=True)
        for key in _in_question(site, reader)
        if site.pages[key].memory.checks + 1 + site.confirmations[key] < settings.stability_checks
    ]


def confirmation_fetches(site: SiteCrawl, reader: DocumentCache, run: int) -> Iterator[list[Fetch]]:
    """In rounds. Ask for the next one when the replies to the last have been recorded."""
    keys = _first_round(site, reader, run)[:MAX_CONFIRMATIONS]
    room, rounds = MAX_CONFIRMATIONS, 0
    while keys:
        yield [site.again(key) for key in keys]
        rounds += 1
        answered = (key for key in keys if len(site.repeats.get(key, ())) == rounds)
        keys = [k for k in answered if (c := _comparison(site, reader, k)) and c.needs_fetch][:room]
        room -= len(keys)


def _first_round(site: SiteCrawl, reader: DocumentCache, run: int) -> list[str]:
    gone = [
        k for k, look in site.looks.items() if look.outcome is Outcome.GONE and site.reference(k)
    ]
    texts = {
        key: tuple({b.text for edit in each.edits for b in (edit.old, edit.new) if b})
        for key, each in (_in_question(site, reader) if reader.rules.on(VOLATILE) else {}).items()
    }
    # Text that many pages agree on needs confirming less than text that stands alone.
    pages_with = Counter(text for own in texts.values() for text in own)
    edited = sorted(
        filter(texts.get, texts), key=lambda k: min(map(pages_with.__getitem__, texts[k]))
    )
    # In another order each run, so that all get a turn on a site that has too many.
    marked = sorted((key for key in texts if not texts[key]), key=lambda key: digest(key, run))
    return gone + edited + marked
