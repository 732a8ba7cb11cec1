"""A link that follows a page to its new address is no edit."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from html import escape, unescape

from msgspec import structs

from watcher.diff.blocks import compare_documents
from watcher.errors import UnreadableError
from watcher.records import Block, Capture, Difference, FetchResult, HeldBack, Outcome, Page
from watcher.urls import origin_of, page_key, resolve
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.indexing import with_indexing_edits
from watcher.verdicts.loader import DocumentLoader, capture_times

MOVED_LINK = "moved-link"

_MOST_HOPS = 10
_HREF = re.compile(r'(?<= href=")[^"]*')


def redirects(earlier: Mapping[str, str], results: Mapping[str, FetchResult]) -> dict[str, str]:
    """The key that each key redirects to. `earlier` has the addresses of the moves told before."""
    found = {page_key(old): page_key(new) for old, new in earlier.items()}
    for key, result in results.items():
        if result.outcome is Outcome.REDIRECTED:
            found[key] = page_key(result.url)
        elif result.outcome in (Outcome.READ, Outcome.GONE):
            found.pop(key, None)
    return found


def former_pages(crawl: CrawlResult) -> dict[str, Page]:
    """For a watch that was given its site's new host: by key, the page of the same path before.

    Empty unless most of those pages still say the same.
    """
    if crawl.resets or not crawl.is_baseline:
        return {}
    left = (p for k, p in crawl.pages.items() if k not in crawl.results and k not in crawl.in_scope)
    by_path = {page.key.partition("/")[2]: page for page in left if page.live_reference}
    found, same = {}, 0
    for key, result in crawl.results.items():
        page = by_path.get(key.partition("/")[2])
        if page and result.outline and not crawl.reference(key):
            found[key] = page
            same += page.state.content_hash == result.outline.content_hash
    return found if 2 * same > len(found) else {}


def moved_links(
    before: Capture, after: Capture, leads_to: Mapping[str, str], loader: DocumentLoader
) -> dict[str, str]:
    """For each address that a page has lost, the one that it gained for the same thing."""
    try:
        edits = loader.difference(before, after).edits
    except UnreadableError:
        return {}  # `compare` will say why.
    came = {_destination(url, leads_to): url for url in _addresses(edit.new for edit in edits)}
    if not came:
        return {}
    went = set(_addresses(loader.document(before, exact=True).blocks))
    went.difference_update(_addresses(loader.document(after, exact=True).blocks))
    found = {}
    for url in sorted(went):
        keys = (_destination(each, leads_to) for each in _carried_along(url, before, after))
        if new := next(filter(None, map(came.get, keys)), None):
            found[url] = new
    return found


def followed(steps: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """The moved links of several runs as one, so that a page that moved twice is followed."""
    moved: dict[str, str] = {}
    for step in steps:
        moved = {**step, **{old: step.get(new, new) for old, new in moved.items()}}
    return moved


def _addresses(blocks: Iterable[Block | None]) -> Iterator[str]:
    every = (url for block in blocks if block for url in (*block.links, *block.images))
    return (url for url in every if resolve("", url))


def _destination(url: str, leads_to: Mapping[str, str]) -> str:
    key = page_key(url)
    for _ in range(_MOST_HOPS):
        key = leads_to.get(key, key)
    return key


def _carried_along(url: str, before: Capture, after: Capture) -> Iterator[str]:
    """The address, and where it would be if it had moved with the page's folder or host."""
    yield url
    for old, new in (
        (resolve(before.url, "./"), resolve(after.url, "./")),
        (f"{origin_of(before.url)}/", f"{origin_of(after.url)}/"),
    ):
        if old and new and old != new and url.startswith(old):
            yield new + url.removeprefix(old)


def relinked_difference(
    before: Capture, after: Capture, moved: Mapping[str, str], loader: DocumentLoader
) -> Difference:
    """The difference that is left once the older page's links are brought up to date."""
    old, new = (loader.document(each, exact=True) for each in (before, after))
    blocks = tuple(_relinked(block, moved) for block in old.blocks)
    relinked = structs.replace(old, blocks=blocks)
    difference = compare_documents(relinked, new, loader.rules, capture_times(before, after))
    held = (HeldBack(MOVED_LINK, was, now) for was, now in moved.items())
    difference = replace(difference, held=(*difference.held, *held))
    return with_indexing_edits(difference, before, after, loader)


def _relinked(block: Block, moved: Mapping[str, str]) -> Block:
    if moved.keys().isdisjoint((*block.links, *block.images)):
        return block

    def href(found: re.Match[str]) -> str:
        url = moved.get(resolve(block.base, unescape(found[0])) or "")
        return escape(url) if url else found[0]

    return structs.replace(
        block,
        links=tuple(moved.get(url, url) for url in block.links),
        images=tuple(moved.get(url, url) for url in block.images),
        markup=_HREF.sub(href, block.markup),
    )
