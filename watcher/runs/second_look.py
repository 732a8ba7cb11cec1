"""Which pages are fetched once more before they are reported."""

from __future__ import annotations

from collections import Counter

from watcher.config.schema import Settings
from watcher.diff.edits import Edit
from watcher.diff.volatile import sift
from watcher.runs.comparisons import VOLATILE
from watcher.runs.looks import Fetch, Outcome
from watcher.runs.reader import Reader
from watcher.runs.site import SiteCrawl

MAX_SECOND_LOOKS = 250


def _unexplained(site: SiteCrawl, reader: Reader) -> dict[str, list[Edit]]:
    """The edits on each page, less those in places that are marked as volatile."""
    edited = site.compare_all()
    for key, edits in edited.items():
        if marks := site.pages[key].memory.marks:
            edited[key] = sift(edits, [], marks, reader.block_key).edits
    return {key: edits for key, edits in edited.items() if edits}


def pending_pages(site: SiteCrawl, reader: Reader, settings: Settings) -> list[Fetch]:
    """The pages that differ, but not yet for `stability_checks` checks in a row."""
    return [
        site.again(key, is_check=True)
        for key in _unexplained(site, reader)
        if site.pages[key].memory.checks + 1 + site.confirmations[key] < settings.stability_checks
    ]


def second_looks(site: SiteCrawl, reader: Reader) -> list[Fetch]:
    gone = [
        k for k, look in site.looks.items() if look.outcome is Outcome.GONE and site.reference(k)
    ]
    edited = {
        key: tuple({block.text for edit in edits for block in (edit.old, edit.new) if block})
        for key, edits in (_unexplained(site, reader) if reader.rules.on(VOLATILE) else {}).items()
    }
    # Text that many pages agree on needs no second look as much as text that stands alone.
    pages_with = Counter(text for texts in edited.values() for text in texts)
    by_doubt = sorted(edited, key=lambda key: min(pages_with[text] for text in edited[key]))
    return [site.again(key) for key in (gone + by_doubt)[:MAX_SECOND_LOOKS]]
