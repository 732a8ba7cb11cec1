"""Treat a site-wide wave of 404s or identical pages as an outage."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from watcher.noise.walls import MAX_WALL_CHARACTERS, is_unrelated, quoted
from watcher.records import Capture, Cause, Failure, FetchResult, Outcome, Page
from watcher.urls import page_key
from watcher.utils import digest
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.loader import DocumentLoader

MANY = 5
SEVERAL = 3
"""Enough for a reply that has nothing of the site in it."""


def with_mass_failures(crawl: CrawlResult, loader: DocumentLoader, alert_after: int) -> CrawlResult:
    """Turn the results of a bad deploy into failures, until it has lasted `alert_after` runs."""
    untried = (Outcome.NOT_REACHED, Outcome.BARRED, Outcome.DROPPED)
    known, edited, unread = list[str](), list[str](), dict[str, FetchResult]()
    has_new_pages = was_doubted = False
    for key, result in crawl.results.items():
        page = crawl.pages.get(key)
        if not (page and page.live_reference) or result.outcome in untried:
            has_new_pages |= result.capture is not None
            continue
        known.append(key)
        was_doubted |= page.state.doubted_runs > 0
        if result.outcome is not Outcome.READ:
            unread[key] = result
        if result.outline and result.outline.content_hash != page.state.content_hash:
            edited.append(key)
    doubted = _collapsed(crawl, loader, edited)
    # Someone who resets a watch whose site has new addresses knows that the old ones are gone.
    if not (crawl.resets and has_new_pages):
        doubted |= _vanished(unread, len(known), crawl.results)

    if not doubted and not was_doubted:
        return crawl

    pages = loader.page_mapping(Page, len(crawl.pages))
    results = loader.page_mapping(FetchResult, len(crawl.results))
    pages.update(crawl.pages)
    results.update(crawl.results)
    for key in known:
        state = pages[key].state
        if key in doubted or state.doubted_runs:
            runs = state.doubted_runs + 1 if key in doubted else 0
            pages[key] = replace(pages[key], state=structs.replace(state, doubted_runs=runs))
    # A whole site that shows one text is down, however long that lasts.
    lasting = 2 * sum(key not in unread for key in doubted) > len(known)
    for key, failure in doubted.items():
        if lasting or pages[key].state.doubted_runs < alert_after:
            destination = page_key(crawl.results[key].url)
            if destination != key and destination not in pages:
                results.pop(destination, None)
            results[key] = FetchResult(Outcome.FAILED, pages[key].url, failure)
    return replace(crawl, pages=pages, results=results)


def _vanished(
    unread: dict[str, FetchResult], known: int, results: Mapping[str, FetchResult]
) -> dict[str, Failure]:
    by_destination: dict[tuple[object, ...], list[str]] = defaultdict(list)
    vanished = {}
    for key, result in unread.items():
        if result.outcome is Outcome.GONE:
            vanished[key] = Failure(
                Cause.NOT_FOUND, f"{result.reason}, along with most of the site"
            )
        elif result.outcome is Outcome.REDIRECTED:
            # The query often says where the visitor came from, as in /sorry?from=/fees.
            # It may also name the page, as in /index.php?id=7, which then has a title of its own.
            landing = results.get(to := page_key(result.url))
            names = landing and landing.outline and (landing.outline.title, landing.outline.h1)
            by_destination[to.partition("?")[0], names].append(key)
    crowd = max(by_destination.values(), key=len, default=[])
    for key in crowd if len(crowd) > 1 else ():
        vanished[key] = Failure(Cause.REDIRECT, f"{unread[key].reason}, as most of the site does")
    return vanished if len(vanished) >= MANY and 2 * len(vanished) > known else {}


def _collapsed(crawl: CrawlResult, loader: DocumentLoader, edited: list[str]) -> dict[str, Failure]:
    by_content: dict[str, list[str]] = defaultdict(list)
    for key in edited if len(edited) >= SEVERAL else ():
        by_content[_content(loader, crawl.results[key].read[0])].append(key)
    found: dict[str, Failure] = {}
    for keys in (keys for keys in by_content.values() if len(keys) >= SEVERAL):
        earlier, first = list(filter(None, map(crawl.reference, keys))), crawl.results[keys[0]]
        reply, url = loader.document(first.read[0]), first.read[0].url
        is_foreign = all(is_unrelated(reply, loader.document(was), url) for was in earlier)
        if len({_content(loader, was) for was in earlier}) >= (SEVERAL if is_foreign else MANY):
            reason = f"shows the same text as {len(keys) - 1} other pages that used to differ"
            found |= dict.fromkeys(keys, Failure(Cause.HTTP_ERROR, f"{reason}: {quoted(reply)}"))
    return found


def _content(loader: DocumentLoader, capture: Capture) -> str:
    """A short page is masked first, since an error page often shows a time or a request's id."""
    blocks = [block for block in loader.document(capture).blocks if not block.chrome]
    is_short = sum(len(block.text) for block in blocks) <= MAX_WALL_CHARACTERS
    return digest(*(loader.block_key(block) if is_short else block.text for block in blocks))
