"""Which pages are fetched once more before they are reported."""

from __future__ import annotations

from collections import Counter

from watcher.diff.volatile import sift
from watcher.runs.comparisons import VOLATILE
from watcher.runs.looks import Fetch, Outcome
from watcher.runs.reader import Reader
from watcher.runs.site import SiteCrawl

MAX_SECOND_LOOKS = 250


def second_looks(site: SiteCrawl, reader: Reader) -> list[Fetch]:
    gone = []
    edited: dict[str, set[str]] = {}
    for key, look in site.looks.items():
        reference = site.reference(key)
        if reference is None:
            continue
        if look.outcome is Outcome.GONE:
            gone.append(key)
        elif look.capture and reference.made_like(look.capture) and reader.rules.on(VOLATILE):
            edits = reader.compare(reference, look.capture).edits
            if marks := site.pages[key].memory.marks:
                edits = sift(edits, [], marks, reader.block_key).edits
            if edits:
                edited[key] = {block.text for e in edits for block in (e.old, e.new) if block}
    # Text that many pages agree on needs no second look as much as text that stands alone.
    pages_with = Counter(text for texts in edited.values() for text in texts)
    by_doubt = sorted(edited, key=lambda key: min(pages_with[text] for text in edited[key]))
    return [site.again(key) for key in (gone + by_doubt)[:MAX_SECOND_LOOKS]]
