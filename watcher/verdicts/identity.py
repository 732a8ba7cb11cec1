"""Merging a page into its canonical, when it is a copy or a view that holds nothing new."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote_plus

from watcher.records import Block, BlockKind, Capture, FetchResult, Outcome, UrlState
from watcher.urls import key_among, page_key
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.loader import DocumentLoader

RUNS_BETWEEN_CHECKS = 10
MAX_PAGES_OF_A_LIST = 20


def canonical_merges(crawl: CrawlResult, loader: DocumentLoader) -> dict[str, int]:
    """The keys that give way to a page that they agree with, each with its next check's run."""
    start = page_key(crawl.home or crawl.start_url)
    merged: dict[str, int] = {}
    # By canonical, the pages that name it but hold more, as the later pages of a list do.
    kept: dict[str, list[str]] = defaultdict(list)

    def is_new(key: str) -> bool:
        is_stored = key in crawl.pages and crawl.pages[key].id is not None
        return not is_stored or crawl.urls[key].state is UrlState.MERGED

    naming = (
        key
        for key, result in crawl.results.items()
        if result.outline and ("#" in key or result.outline.canonical)
    )
    for key in sorted(naming, key=lambda key: (is_new(key), key.count("&"), key)):
        result = crawl.results[key]
        # One of an app's routes mostly shows what its bare address does.
        served = result.url.partition("#")[0] if "#" in key else None
        if key in merged or not (named := result.outline and (served or result.outline.canonical)):
            continue
        canonical = key_among(named, crawl.urls)
        if key == canonical or canonical in merged:
            continue
        other = crawl.results.get(canonical)
        if not (other and other.outline):
            may_be_there = crawl.is_capped or (other and other.outcome is Outcome.FAILED)
            if may_be_there and crawl.urls[key].state is UrlState.MERGED:
                merged[key] = crawl.run + 1
            continue
        spare = next((k for k in (key, canonical) if k != start and is_new(k)), None)
        if spare and _agree(result, other, loader):
            # A site that points every page at its home page may only be waiting for content.
            merged[spare] = crawl.run + (1 if canonical == start else RUNS_BETWEEN_CHECKS)
        elif key != start and _is_view(crawl, key, [canonical, *kept[canonical]], loader):
            merged[key] = crawl.run + 1
        elif len(kept[canonical]) < MAX_PAGES_OF_A_LIST and _is_under(key, canonical):
            kept[canonical].append(key)
    return merged


def _agree(result: FetchResult, canonical: FetchResult, loader: DocumentLoader) -> bool:
    (capture, outline), (other, other_outline) = result.read, canonical.read
    if outline.content_hash == other_outline.content_hash and outline.title == other_outline.title:
        return True
    return outline.h1 == other_outline.h1 and all(
        block.kind is BlockKind.FIELD
        for edit in loader.difference(other, capture).edits
        for block in (edit.old, edit.new)
        if block
    )


def _is_under(key: str, canonical: str) -> bool:
    return key.startswith((f"{canonical}?", f"{canonical}/")) or (
        key.partition("?")[0] == canonical.partition("?")[0]
    )


def _is_view(crawl: CrawlResult, key: str, shown: Sequence[str], loader: DocumentLoader) -> bool:
    """Whether it only sorts or filters the pages in `shown`, the first of which is its canonical.

    A page with a history must have been a view before too, or its own text has just gone.
    """
    now = [crawl.results[each].read[0] for each in (key, *shown)]
    if not _is_under(key, shown[0]) or not _adds_nothing(now[0], now[1:], loader):
        return False
    before, earlier = crawl.reference(key), list(filter(None, map(crawl.reference, shown)))
    return before is None or _adds_nothing(before, earlier, loader)


def _adds_nothing(view: Capture, others: Sequence[Capture], loader: DocumentLoader) -> bool:
    def lines(capture: Capture) -> dict[str, str]:
        blocks = loader.document(capture).blocks
        return {loader.block_key(Block(b.kind, b.text)): b.text for b in blocks if not b.chrome}

    known = {key: text for other in others for key, text in lines(other).items()}
    # "Sorted by price" only repeats the address.
    asked = set(filter(str.isalpha, _words(unquote_plus(view.url.partition("?")[2]))))
    return all(
        (words := _words(line)) & asked
        and any(words - asked <= _words(each) for each in known.values())
        for key, line in lines(view).items()
        if key not in known
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
