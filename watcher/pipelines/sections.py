from __future__ import annotations

from watcher.diff.duplicates import sketch
from watcher.diff.outline import outline_of
from watcher.items import PageItem


class SectionsPipeline:
    """Outlines a parsed page: its fields, its links and a hash of its sections' text."""

    def process_item(self, item: PageItem) -> PageItem:
        if item.document:
            item.look.outline = outline_of(item.document)
            if item.fetch.known is None:
                item.look.sketch = sketch(item.document)
        return item
