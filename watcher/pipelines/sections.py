from __future__ import annotations

from watcher.items import PageItem
from watcher.records import outline_of
from watcher.verdicts.duplicates import sketch


class SectionsPipeline:
    """Outlines a parsed page: its fields, its links and a hash of its sections' text."""

    def process_item(self, item: PageItem) -> PageItem:
        if item.document:
            item.look.outline = outline_of(item.document)
            if item.fetch.known is None:
                item.look.sketch = sketch(item.document)
        return item
