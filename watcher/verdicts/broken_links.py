"""Which of each page's links lead to missing pages, by what the crawl found there."""

from collections.abc import Callable, Iterator, MutableSequence
from dataclasses import replace
from functools import cache
from itertools import islice

from watcher.errors import UnreadableError
from watcher.records import BrokenLinks, Capture, Outcome, UrlState
from watcher.urls import key_among, page_key
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.indexing import noindex_text
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.mass_failures import with_mass_failures
from watcher.verdicts.page_read import PageRead
from watcher.verdicts.sitewide import MIN_PAGES

_NONE = BrokenLinks()
_IS_THERE = (Outcome.READ, Outcome.REDIRECTED, Outcome.DOWNLOAD)


def find_broken_links(
    crawl: CrawlResult, loader: DocumentLoader, alert_after: int
) -> Iterator[tuple[str, BrokenLinks]]:
    """For each page that was read. A link that could not be checked stays as it was."""
    results = with_mass_failures(crawl, loader, alert_after).results
    is_outage = results is not crawl.results and results != crawl.results
    gone = {key for key, each in results.items() if each.outcome is Outcome.GONE and not is_outage}
    key_of = cache(lambda url: key_among(url, crawl.urls))
    moved = {
        key_of(each.url): reference
        for key, each in results.items()
        if each.outcome is Outcome.REDIRECTED and (reference := crawl.reference(key))
    }
    for key, result in results.items():
        if not result.capture:
            continue
        reference = crawl.reference(key)
        last = (crawl.pages[key].candidate or reference) if reference else moved.get(key)
        known = (last and last.broken_links) or _NONE
        was = {key_of(url): url for url in (*known.broke, *known.from_the_start)}
        missing = {
            to: was.get(to, url)
            for url in (reversed(loader.outline(result.capture).links) if gone or was else ())
            if (to := key_of(url)) in gone
            or (to in was and not (to in results and results[to].outcome in _IS_THERE))
        }
        broke = {
            url
            for to, url in missing.items()
            if url in known.broke or (to not in was and _is_news(to, last, crawl, loader, key_of))
        }
        others = set(missing.values()) - broke
        yield key, BrokenLinks(tuple(sorted(broke)), tuple(sorted(others))) if missing else _NONE


def _is_news(
    to: str,
    last: Capture | None,
    crawl: CrawlResult,
    loader: DocumentLoader,
    key_of: Callable[[str], str],
) -> bool:
    """Not if an old link is checked for the first time."""
    if crawl.is_baseline or (last and last.broken_links is None):
        return False
    if last is None:
        # A new page brings the site's menu, with the links that were broken in it already.
        home = crawl.reference(page_key(crawl.home or crawl.start_url))
        if not (home and (known := home.broken_links)):
            return home is None
        return to not in map(key_of, (*known.broke, *known.from_the_start))
    if crawl.urls[to].state is not UrlState.UNFETCHED:
        return True
    return crawl.urls[to].new or to not in map(key_of, loader.outline(last).links)


def note_sitewide_fields(reads: MutableSequence[PageRead], loader: DocumentLoader) -> None:
    """On a site with fewer than MIN_PAGES, notes the `noindex` and links that all now share."""

    def known() -> Iterator[PageRead]:
        return (read for read in reads if read.page.live_reference)

    # A file has neither tags nor a menu.
    html = (read for read in known() if "html" in read.capture.content_type.lower())
    pages = list(islice(html, MIN_PAGES)) or list(islice(known(), MIN_PAGES))
    if len(pages) >= MIN_PAGES or all(r.page.reference == r.capture for r in pages):
        return
    try:
        before, now = (
            [{noindex_text(each, loader.document(each)), *each.broke} for each in side if each]
            for side in ([r.page.reference for r in pages], [r.capture for r in pages])
        )
    except UnreadableError:
        return  # `compare` will say why.
    shared = set.intersection(*now) - set.intersection(*before)
    if any("false" in each for each in before):
        shared.discard("false")  # Only a part of the site had a noindex to lose.
    noted = tuple(sorted(shared))
    for place, read in enumerate(reads) if noted else ():
        reads[place] = read._replace(evidence=replace(read.evidence, sitewide_fields=noted))
