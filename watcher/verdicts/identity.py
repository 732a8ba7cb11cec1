"""Merging a page into its canonical. Only a page without a history is ever merged."""

from watcher.records import BlockKind, FetchResult, UrlState
from watcher.urls import page_key
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.loader import DocumentLoader

RUNS_BETWEEN_CHECKS = 10


def canonical_merges(crawl: CrawlResult, loader: DocumentLoader) -> dict[str, int]:
    """The keys that give way to a page that they agree with, each with its next check's run."""
    start = page_key(crawl.home or crawl.start_url)
    merged: dict[str, int] = {}
    for key in sorted(crawl.results):
        result = crawl.results[key]
        if key in merged or result.outline is None:
            continue
        canonical = page_key(result.outline.canonical) if result.outline.canonical else key
        other = None if key == canonical or canonical in merged else crawl.results.get(canonical)
        # Never the start page, nor one that has a history.
        spares = (
            k for k in (key, canonical) if k != (crawl.home and start) and k not in crawl.pages
        )
        spare = next(spares, None) if other and other.outline else None
        if other and spare and _agree(result, other, loader):
            # A site that points every page at its home page may only be waiting for content.
            merged[spare] = crawl.run + (1 if canonical == start else RUNS_BETWEEN_CHECKS)
        elif not spare and crawl.is_capped and crawl.urls[key].state is UrlState.MERGED:
            merged[key] = crawl.run + 1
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
