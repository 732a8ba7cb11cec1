"""Merging a page into its canonical. Only a page without a history is ever merged."""

from __future__ import annotations

from watcher.history.documents import DocumentCache
from watcher.records import BlockKind, Outcome, UrlState
from watcher.run.crawl import SiteCrawl
from watcher.urls import page_key

RUNS_BETWEEN_CHECKS = 10


def merge_canonicals(site: SiteCrawl, reader: DocumentCache, run: int) -> None:
    """Of two addresses that name one canonical page and agree with it, drop one."""
    start = page_key(site.home or site.url)
    is_capped = site.frontier.left_out() > 0
    for key in sorted(site.looks):
        look = site.looks.get(key)
        if look is None or look.outline is None:
            continue
        canonical = page_key(look.outline.canonical) if look.outline.canonical else key
        spare = _spare(site, key, canonical)
        if spare and _agree(site, reader, key, canonical):
            # A site that points every page at its home page may only be waiting for content.
            _merge(site, spare, run + (1 if canonical == start else RUNS_BETWEEN_CHECKS))
        elif not spare and is_capped and site.frontier.addresses[key].standing is UrlState.MERGED:
            _merge(site, key, run + 1)


def _merge(site: SiteCrawl, key: str, next_check: int) -> None:
    del site.looks[key]
    address = site.frontier.addresses[key]
    address.standing, address.new, address.turn = UrlState.MERGED, False, next_check


def _spare(site: SiteCrawl, key: str, canonical: str) -> str | None:
    """The one that gives way: never the start page, nor one that has a history."""
    look = site.looks.get(canonical)
    if key == canonical or look is None or look.outcome is not Outcome.READ:
        return None
    start = site.home and page_key(site.home)
    return next((k for k in (key, canonical) if k != start and k not in site.pages), None)


def _agree(site: SiteCrawl, reader: DocumentCache, key: str, canonical: str) -> bool:
    (capture, outline), (other, other_outline) = site.looks[key].read, site.looks[canonical].read
    if outline.content_hash == other_outline.content_hash and outline.title == other_outline.title:
        return True
    return outline.h1 == other_outline.h1 and all(
        block.kind is BlockKind.FIELD
        for edit in reader.compare(other, capture).edits
        for block in (edit.old, edit.new)
        if block
    )
